"""Components that filter, order, group, join and reshape rows."""

from harness import batched


def table(heading, *rows):
    return [dict(zip(heading.split(), row, strict=True)) for row in rows]


def operations(*rows):
    return table("OUTPUT_COLUMN FUNCTION INPUT_COLUMN IGNORE_NULL", *rows)


BY_KEY = table("OUTPUT_COLUMN INPUT_COLUMN", ["key", "key"])


@batched
def test_a_null_fails_every_condition_of_a_filter(job):
    conditions = table("INPUT_COLUMN FUNCTION OPERATOR RVALUE", ["name", "", "!=", '"x"'], ["n", "", ">", "1"])
    source = job.rows("name, n:Integer", ["a", 2], [None, 2], ["x", None])
    rows = source.to("tFilterRow", CONDITIONS=conditions, LOGICAL_OP="&&")
    rows.show("kept")
    rows.output("REJECT", "errorMessage").show("rejected")
    run = yield
    assert run.shown("kept") == ["a|2"]
    assert run.shown("rejected") == [
        '|2|name.compareTo("x") != 0 failed',
        'x||name.compareTo("x") != 0 failed|n.compareTo(1) > 0 failed',
    ]


@batched
def test_a_sort_is_stable_and_by_code_unit(job):
    for order in ("asc", "desc"):
        rows = job.rows("name, n:int", ["a", 1], [None, 2], ["Z", 3], ["a", 0])
        rows.to("tSortRow", CRITERIA=table("COLNAME SORT ORDER", ["name", "alpha", order])).show(order)
    prices = job.rows("price:BigDecimal", ["10"], ["9.50"], ["-1"])
    prices.to("tSortRow", CRITERIA=table("COLNAME SORT ORDER", ["price", "num", "asc"])).show("prices")
    run = yield
    assert run.shown("asc") == ["|2", "Z|3", "a|1", "a|0"]
    assert run.shown("desc") == ["a|1", "a|0", "Z|3", "|2"]
    assert run.shown("prices") == ["-1", "9.50", "10"]


@batched
def test_the_first_row_of_a_key_is_unique_whatever_its_case(job):
    keys = table("SCHEMA_COLUMN KEY_ATTRIBUTE CASE_SENSITIVE", ["name", True, False], ["n", False, False])
    rows = job.rows("name, n:int", ["b", 1], [None, 2], ["B", 3], [None, 4], ["a", 5]).to("tUniqRow", UNIQUE_KEY=keys)
    rows.output("UNIQUE").show("first")
    rows.output("DUPLICATE").show("others")
    run = yield
    assert (run.shown("first"), run.shown("others")) == (["b|1", "|2", "a|5"], ["B|3", "|4"])


@batched
def test_aggregates_and_their_nulls(job):
    source = job.rows("key, n:Integer, name", ["a", 4, "x"], [None, None, "y"], ["a", None, "z"], ["a", 1, "x"])
    wanted = operations(
        ["rows", "count", "n", False],
        ["known", "count", "n", True],
        ["total", "sum", "n", True],
        ["least", "min", "n", True],
        ["kinds", "distinct", "name", True],
        ["earliest", "first", "n", False],
        ["latest", "last", "n", False],
        ["names", "list", "name", False],
    )
    schema = (
        "key, rows:int, known:int, total:Integer, least:Integer, kinds:int, earliest:Integer, latest:Integer, names"
    )
    source.to("tAggregateRow", schema, GROUPBYS=BY_KEY, OPERATIONS=wanted).show("out")
    run = yield
    assert sorted(run.shown("out")) == ["a|3|2|5|1|2|4|1|x,z,x", "|1|0|||1|||y"]


@batched
def test_sums_are_decimal_and_no_rows_give_no_group(job):
    wanted = operations(["f", "sum", "f", True], ["b", "sum", "b", True], ["mean", "avg", "b", True])
    schema = "f:Double, b:BigDecimal, mean:BigDecimal"
    for name, rows in {"some": [[0.1, "1.5"], [0.2, "2.25"]], "none": []}.items():
        job.rows("f:Double, b:BigDecimal", *rows).to("tAggregateRow", schema, OPERATIONS=wanted).show(name)
    run = yield
    assert (run.shown("some"), run.shown("none")) == (["0.3|3.75|1.8750000000"], [])


@batched
def test_a_total_can_be_united_with_other_rows(job):
    united = job.node("tUnite", "n:Integer")
    total = job.rows("n:Integer", [1], [2]).to("tAggregateRow", OPERATIONS=operations(["n", "sum", "n", True]))
    total.link(united, "MERGE", order=1)
    job.rows("n:Integer", [9]).link(united, "MERGE", order=2).show("out")
    run = yield
    assert run.shown("out") == ["3", "9"]


@batched
def test_sorted_rows_are_grouped_with_their_neighbours(job):
    source = job.rows("key, n:Integer", ["a", 1], ["a", 2], ["b", 5], ["a", 7])
    wanted = operations(["n", "avg", "n", True])
    source.to("tAggregateSortedRow", GROUPBYS=BY_KEY, OPERATIONS=wanted, ROW_COUNT=4).show("out")
    run = yield
    assert run.shown("out") == ["a|1", "b|5", "a|7"]


@batched
def test_an_inner_join_rejects_what_it_misses(job):
    options = {
        "JOIN_KEY": table("INPUT_COLUMN LOOKUP_COLUMN", ["id", "ref.id"]),
        "LOOKUP_COLS": table("OUTPUT_COLUMN LOOKUP_COLUMN", ["name", "ref.name"]),
    }
    join = job.rows("id:int", [2], [3], [1]).to(
        "tJoin", "id:int, name", USE_INNER_JOIN=True, USE_LOOKUP_COLS=True, **options
    )
    job.rows("id:int, name", [1, "a"], [2, "b"]).named("ref").link(join, "LOOKUP")
    join.show("joined")
    join.output("REJECT").show("missed")
    run = yield
    assert (run.shown("joined"), run.shown("missed")) == (["2|b", "1|a"], ["3|"])


@batched
def test_unite_follows_the_merge_order_and_replicate_takes_turns(job):
    united = job.node("tUnite", "n:int")
    job.rows("n:int", [3]).link(united, "MERGE", order=2)
    job.rows("n:int", [2], [1]).link(united, "MERGE", order=1)
    copies = united.to("tReplicate")
    copies.show("left")
    copies.show("right")
    run = yield
    lines = [line.removeprefix(f"[{run.scope}") for line in run.stdout.splitlines() if line.startswith(f"[{run.scope}")]
    assert lines == ["left] 2", "right] 2", "left] 1", "right] 1", "left] 3", "right] 3"]


@batched
def test_normalize_keeps_empty_items_and_denormalize_joins_in_row_order(job):
    rows = job.rows("id:int, tags", [1, "b,,a,"], [2, None], [3, ""])
    rows.to("tNormalize", NORMALIZE_COLUMN="tags", ITEMSEPARATOR='","').show("split")
    joined = table("INPUT_COLUMN DELIMITER MERGE", ["tag", '"+"', True])
    rows = job.rows("id:int, tag", [1, "b"], [2, "c"], [1, "a"], [1, "b"])
    rows.to("tDenormalize", DENORMALIZE_COLUMNS=joined).show("joined")
    run = yield
    assert run.shown("split") == ["1|b", "1|", "1|a", "1|", "2|", "3|"]
    assert sorted(run.shown("joined")) == ["1|b+a", "2|c"]


@batched
def test_a_cast_that_fails_rejects_the_whole_row(job):
    source = job.rows("id, n", ["a", "1"], ["b", "x"], ["c", ""])
    cast = source.to("tConvertType", "id, n:Integer", AUTOCAST=True, EMPTYTONULL=True)
    cast.show("good")
    cast.output("REJECT").show("bad")
    run = yield
    assert (run.shown("good"), run.shown("bad")) == (["a|1", "c|"], ["b|"])


@batched
def test_replacements_apply_in_order_and_a_whole_word_is_the_whole_value(job):
    heading = "INPUT_COLUMN SEARCH_PATTERN REPLACE_STRING WHOLE_WORD CASE_SENSITIVE"
    rules = table(heading, ["text", '"a."', '"b"', False, False], ["text", '"b"', '"c"', True, True])
    rows = job.rows("text", ["A."], ["ax"], ["a. b"], [None])
    rows.to("tReplace", SUBSTITUTIONS=rules, STRICT_MATCH=True).show("out")
    run = yield
    assert run.shown("out") == ["c", "ax", "b b", ""]


@batched
def test_java_for_each_row(job):
    branches = """
        int doubled = input_row.n * 2;
        if (doubled > 4) { output_row.size = "big"; } else if (doubled > 2) { output_row.size = "medium"; }
        else { output_row.size = "small"; }
    """
    loop = 'output_row.size = ""; for (int i = 0; i < input_row.n; i++) output_row.size += i;'
    for name, code in {"branches": branches, "loop": loop}.items():
        job.rows("n:int", [3], [1], [2]).to("tJavaRow", "size", CODE=code).show(name)
    run = yield
    assert (run.shown("branches"), run.shown("loop")) == (["big", "small", "medium"], ["012", "0", "01"])


@batched
def test_samples_and_rows_kept_for_a_later_subjob(job):
    source = job.rows("n:int", *([n] for n in range(10, 16)))
    kept = source.to("tSampleRow", RANGE='"1..2,5"').to("tHashOutput", KEYS_MANAGEMENT="KEEP_ALL")
    source.then(job.node("tHashInput", "n:int", LINK_WITH=True, LIST=kept.name)).show("out")
    run = yield
    assert run.shown("out") == ["10", "11", "14"]


@batched
def test_a_schema_check_gives_its_codes(job):
    source = job.rows("code:String(2), name:String(3)", ["ab", "abc"], ["abc", "a"], ["abc", "abcd"])
    checked = source.to("tSchemaComplianceCheck", CHECK_ALL=True)
    checked.show("good")
    checked.output("REJECT", "errorCode").show("bad")
    run = yield
    assert (run.shown("good"), run.shown("bad")) == (["ab|abc"], ["abc|a|8", "abc|abcd|16"])


@batched
def test_a_deactivated_component_passes_rows_on(job):
    job.rows("n:int", [1]).to("tLogRow", UNIQUE_NAME="off", PRINT_UNIQUE_NAME=True, ACTIVATE=False).show("out")
    run = yield
    assert run.shown("out") == ["1"]
    assert "[off]" not in run.stdout
