"""tMap."""

from harness import batched
from talend import Lookup, Output

NAMED = Output("named", {"id:Integer": "row.id", "name": '"" + ref.name'})


def ids(job):
    return job.rows("id:Integer", [2], [1], [None], [9])


def names(job):
    return job.rows("id:Integer, name", [1, "a"], [2, "b"], [1, "c"], [None, "n"]).named("ref")


@batched
def test_a_unique_match_is_the_last_row_and_null_matches_null(job):
    ids(job).map(NAMED, lookups=[Lookup(names(job), {"id": "row.id"})]).show("out")
    run = yield
    assert run.shown("out") == ["2|b", "1|c", "|n", "9|null"]


@batched
def test_a_first_match_is_the_first_row(job):
    ids(job).map(NAMED, lookups=[Lookup(names(job), {"id": "row.id"}, "FIRST_MATCH", inner=True)]).show("out")
    run = yield
    assert run.shown("out") == ["2|b", "1|a", "|n"]


@batched
def test_all_matches_come_in_load_order_and_multiply(job):
    sizes = job.rows("name, size", ["c", "S"], ["a", "M"], ["c", "L"]).named("sizes")
    lookups = [
        Lookup(names(job), {"id": "row.id"}, "ALL_MATCHES", inner=True),
        Lookup(sizes, {"name": "ref.name"}, "ALL_MATCHES"),
    ]
    ids(job).map(Output("out", NAMED.values | {"size": "sizes.size"}), lookups=lookups).show("out")
    run = yield
    assert run.shown("out") == ["2|b|", "1|a|M", "1|c|S", "1|c|L", "|n|"]


@batched
def test_all_rows_are_narrowed_by_the_filter(job):
    bands = job.rows("low:int, name", [0, "any"], [5, "high"]).named("ref")
    lookup = Lookup(bands, mode="ALL_ROWS", inner=True, where="row.id >= ref.low")
    job.rows("id:int", [7], [1], [-1]).map(NAMED, lookups=[lookup]).show("out")
    run = yield
    assert run.shown("out") == ["7|any", "7|high", "1|any"]


@batched
def test_keys_are_exact_and_a_missed_primitive_is_zero(job):
    stock = job.rows("code, count:int", ["a", 1], ["", 2]).named("ref")
    counted = Output("out", {"code": '"" + row.code', "count:Integer": "ref.count"})
    codes = job.rows("code", ["a"], ["A"], ["a "], [""], [None])
    codes.map(counted, lookups=[Lookup(stock, {"code": "row.code"})]).show("out")
    run = yield
    assert run.shown("out") == ["a|1", "A|0", "a |0", "|2", "null|0"]


@batched
def test_outputs_are_independent_and_each_reject_takes_its_own(job):
    values = {"id:Integer": "row.id"}
    outputs = [
        Output("small", values, where="row.id != null && row.id < 3"),
        Output("odd", values, where="row.id != null && row.id % 2 == 1"),
        Output("untaken", values, reject=True),
        Output("unknown", values, reject_inner_join=True),
    ]
    for rows in ids(job).map(*outputs, lookups=[Lookup(names(job), {"id": "row.id"}, inner=True)]):
        rows.show(rows.label)
    run = yield
    assert [run.shown(output.name) for output in outputs] == [["2", "1"], ["1"], [""], ["9"]]


@batched
def test_a_row_that_fails_goes_to_the_error_reject(job):
    parsed = Output("parsed", {"share:int": "12 / Integer.parseInt(row.text)"})
    errors = Output("ErrorReject", {"text": "row.text"}, errors=True)
    good, bad = job.rows("text", ["4"], ["x"], ["0"], ["6"]).map(parsed, errors, DIE_ON_ERROR=False)
    good.show("good")
    bad.show("bad")
    run = yield
    assert (run.shown("good"), run.shown("bad")) == (["3", "2"], ["x", "0"])


@batched
def test_a_variable_that_nothing_reads_still_fails_the_job(job):
    source = job.rows("text", ["4"], ["x"])
    source.map(Output("out", {"text": "row.text"}), variables={"n:int": "Integer.parseInt(row.text)"}).show("out")
    source.then(job.say("ended", '"well"'))
    source.link(job.say("ended", '"badly"'), "SUBJOB_ERROR")
    run = yield
    assert run.shown("ended") == ["badly"]


@batched
def test_a_filter_guards_what_follows_it(job):
    lengths = Output("out", {"size:int": "row.text.length()"}, where="row.text != null")
    job.rows("id:int, text", [1, "ab"], [2, None], [0, "c"]).map(lengths, where="row.id > 0").show("out")
    run = yield
    assert run.shown("out") == ["2"]


@batched
def test_a_variable_holds_its_value_from_the_row_before(job):
    variables = {"before": "Var.key", "key": "row.key", "total:int": "Var.total + row.n"}
    output = Output("out", {"before": "Var.before", "total:int": "Var.total"})
    rows = ["a", 1], ["a", 2], ["b", 4]
    job.rows("key, n:int", *rows).map(output, variables=variables).show("windows")
    variables["total:int"] = "row.key.equals(Var.before) ? Var.total + row.n : row.n"
    job.rows("key, n:int", *rows).map(output, variables=variables).show("reset")
    run = yield
    assert run.shown("windows") == ["|1", "a|3", "a|7"]
    assert run.shown("reset") == ["|1", "a|3", "a|4"]


@batched
def test_a_sequence_advances_only_where_it_is_evaluated(job):
    keyed = Output(
        "out", {"key:int": 'Numeric.sequence("s", 10, 5)', "text": "row.text"}, where='!"b".equals(row.text)'
    )
    source = job.rows("text", ["a"], ["b"], ["c"])
    source.map(keyed).show("out")
    source.then(job.say("next", 'Numeric.sequence("s", 1, 5)'))
    run = yield
    assert (run.shown("out"), run.shown("next")) == (["10|a", "15|c"], ["20"])


@batched
def test_a_second_mapping_into_an_output_takes_turns_with_the_first(job):
    first, second = Output("out", {"n:int": "row.n"}), Output("again", {"n:int": "-row.n"}, joined_to="out")
    job.rows("n:int", [1], [2]).map(first, second).show("out")
    run = yield
    assert run.shown("out") == ["1", "-1", "2", "-2"]
