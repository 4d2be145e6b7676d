"""Text files, in and out."""

from harness import batched
from talend import column, q

QUOTE = '"""'


def read(job, content, schema, kind="tFileInputDelimited", **settings):
    path = f"/in/{len(job.files)}.txt"
    job.files[path] = content
    return job.node(kind, schema, **{"FILENAME": q(path), "TRIMALL": False, "ENCODING": q("UTF-8"), **settings})


def write(rows, name, kind="tFileOutputDelimited", **settings):
    return rows.to(kind, FILENAME=q(f"/out/{name}"), **settings)


@batched
def test_plain_mode_takes_quotes_for_data_and_pads_short_rows(job):
    read(job, '\ufeffa::"b::c"::d\r\n e\r\n\r\nf::g\rh', "x, y, z", FIELDSEPARATOR=q("::")).show("out")
    run = yield
    assert run.shown("out") == ['a|"b|c"', " e||", "||", "f|g|", "h||"]


@batched
def test_csv_mode_keeps_quoted_separators_and_line_breaks(job):
    options = {"CSV_OPTION": True, "FIELDSEPARATOR": q(","), "TEXT_ENCLOSURE": QUOTE, "ESCAPE_CHAR": QUOTE}
    write(read(job, '"a,b","c""d"\n"e\nf"lost,g"h\n', "x, y", **options), "quoted.txt")
    run = yield
    assert run.file("/out/quoted.txt") == b'a,b;c"d\ne\nf;g"h\n'


@batched
def test_header_footer_and_limit(job):
    text = "title\n\n1\n\n2\n3\ntotal\n\n"
    read(job, text, "x", HEADER=2, FOOTER=1, REMOVE_EMPTY_ROW=True).show("ends")
    read(job, text, "x", HEADER=2, LIMIT=2, REMOVE_EMPTY_ROW=True).show("limit")
    read(job, text, "x", LIMIT=0).show("none")
    run = yield
    assert [run.shown(name) for name in ("ends", "limit", "none")] == [["1", "2", "3"], ["1", "2"], []]


@batched
def test_a_row_that_does_not_parse_is_rejected_with_the_columns_that_do(job):
    source = read(job, "+10;a\n 9;b\n1.0;c\n;d\n011;e\n", "n:int, name")
    source.show("good")
    source.output("REJECT", "errorCode, errorMessage").to("tFilterColumns", "name").show("bad")
    run = yield
    assert (run.shown("good"), run.shown("bad")) == (["10|a", "11|e"], ["b", "c", "d"])


@batched
def test_a_bad_row_or_a_missing_file_fails_only_when_told_to(job):
    for die in (False, True):
        missing = job.node("tFileInputDelimited", "n:int", FILENAME=q("/in/missing"), DIE_ON_ERROR=die)
        for source in (read(job, "x\n2\n", "n:int", DIE_ON_ERROR=die), missing):
            source.show(f"rows{die}{source is missing}")
            source.then(job.say(str(die), '"well"'))
            source.link(job.say(str(die), '"badly"'), "SUBJOB_ERROR")
    run = yield
    assert (run.shown("rowsFalseFalse"), run.shown("rowsFalseTrue")) == (["2"], [])
    assert (run.shown("False"), run.shown("True")) == (["well", "well"], ["badly", "badly"])


@batched
def test_values_are_read_and_written_as_java_does(job):
    schema = "f:Float, d:Double, price:BigDecimal(8,2), flag:Boolean, day:Date dd/MM/yyyy"
    write(read(job, " 10 ;4e-4;2.675;TRUE;30/02/2023\n12345679;1e3;1E+2;yes;1/0/2024\n;;;;\n", schema), "typed.txt")
    run = yield
    assert run.file("/out/typed.txt").decode().splitlines() == [
        "10.0;4.0E-4;2.68;true;02/03/2023",
        "1.2345679E7;1000.0;100.00;false;01/12/2023",
        ";;;;",
    ]


@batched
def test_strict_dates_defaults_trimming_and_separators(job):
    schema = ["day:Date dd/MM/yyyy", column("n:int", defaultValue="7"), "price:Double"]
    separators = {"ADVANCED_SEPARATOR": True, "THOUSANDS_SEPARATOR": q("."), "DECIMAL_SEPARATOR": q(",")}
    text = "30/02/2023;1;1\n28/02/2023; ;1.2.34,5\n"
    read(job, text, schema, CHECK_DATE=True, TRIMALL=True, **separators).show("out")
    run = yield
    assert run.shown("out") == ["28/02/2023|7|1234.5"]


@batched
def test_the_number_of_fields_can_be_checked(job):
    read(job, "a\nb;c\nd;e;f\n", "x, y", CHECK_FIELDS_NUM=True).show("out")
    run = yield
    assert run.shown("out") == ["b|c"]


@batched
def test_what_an_encoding_lacks_is_replaced(job):
    write(read(job, b"\xa4\xe9\n", "x", ENCODING=q("ISO-8859-15")), "latin.txt", ENCODING=q("ISO-8859-1"))
    write(read(job, b"a\xe9\n", "x", ENCODING=q("US-ASCII")), "utf8.txt", ENCODING=q("UTF-8"))
    run = yield
    assert (run.file("/out/latin.txt"), run.file("/out/utf8.txt").decode()) == (b"?\xe9\n", "a\ufffd\n")


@batched
def test_csv_output_quotes_every_value_and_appends_without_a_second_header(job):
    options = {"CSV_OPTION": True, "TEXT_ENCLOSURE": QUOTE, "ESCAPE_CHAR": QUOTE, "INCLUDEHEADER": True}
    write(job.rows("id:int, name", [1, 'a"b']), "all.csv", **options)
    write(job.rows("id:int, name", [2, None]), "all.csv", APPEND=True, **options)
    write(job.rows("id:int, name"), "none.csv", **options)
    run = yield
    assert run.file("/out/all.csv") == b'id;name\n"1";"a""b"\n"2";""\n'
    assert run.file("/out/none.csv") == b"id;name\n"


@batched
def test_positional_and_whole_lines(job):
    rows = read(job, "01ab rest\n23c\n", "id:int, code, note", "tFileInputPositional", PATTERN=q("2,3,*"), TRIMALL=True)
    formats = [
        {"SIZE": "3", "PADDING_CHAR": "'0'", "ALIGN": "'R'", "KEEP": "'A'"},
        {"SIZE": "1", "PADDING_CHAR": "' '", "ALIGN": "'L'", "KEEP": "'A'"},
        {"SIZE": "2", "PADDING_CHAR": "'.'", "ALIGN": "'L'", "KEEP": "'L'"},
    ]
    write(rows, "fixed.txt", "tFileOutputPositional", FORMATS=formats)
    read(job, "head\na;b\n\n c \n", "line", "tFileInputFullRow", HEADER=1, REMOVE_EMPTY_ROW=True).show("lines")
    run = yield
    assert run.file("/out/fixed.txt") == b"001abre\n023c..\n"
    assert run.shown("lines") == ["a;b", " c "]


@batched
def test_json_by_path(job):
    text = '{"items": [{"id": 1, "price": 12.50, "tags": ["a", 2]}, {"id": 2, "price": null}]}'
    mapping = [{"SCHEMA_COLUMN": name, "QUERY": q(name)} for name in ("id", "price", "tags")]
    options = {"READ_BY": "JSONPATH", "JSON_LOOP_QUERY": q("$.items[*]"), "MAPPING_JSONPATH": mapping}
    read(job, text, "id:Integer, price, tags", "tFileInputJSON", **options).show("out")
    run = yield
    assert run.shown("out") == ['1|12.5|["a",2]', "2||"]


@batched
def test_a_table_on_the_console(job):
    job.rows("id:Integer, name", [1, "Ann"], [22, None]).to("tLogRow", UNIQUE_NAME="people", TABLE_PRINT=True)
    run = yield
    assert ".--+----.\n|people |\n|=-+---=|\n|id|name|\n|=-+---=|\n|1 |Ann |\n|22|null|\n'--+----'\n" in run.stdout
