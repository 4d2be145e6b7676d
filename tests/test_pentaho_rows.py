"""Kettle's steps on rows. All run in one transformation, and each case ends in a step of its own name."""

import pytest

import pentaho
from harness import assert_clean

flow = pentaho.Transformation("rows", {"SUFFIX": "!"})
mapping = pentaho.Transformation("double")
EXPECTED = {}


def case(name, kind, source, expected, **settings):
    """`expected` are the lines of the step's rows, with a blank between them."""
    EXPECTED[name] = [line.replace("~", " ") for line in expected.split()]
    return flow.step(name, kind, *([source] if isinstance(source, str) else source), **settings)


def fields(*rows):
    return {"field": list(rows)}


def named(*names):
    return fields(*({"name": name} for name in names))


def sort(name, source, key, **settings):
    return flow.step(name, "SortRows", source, fields=fields({"name": key, "ascending": True} | settings))


def condition(left, function, kind=None, text=None, **more):
    return {"leftvalue": left, "function": function, "value": {"type": kind, "text": text}} | more


sales = flow.grid("sales", "shop, n:Integer", ("b", 1), ("A", 2), ("a", None), (None, 4), ("b", 6))
texts = flow.grid("texts", "s", "1,234.5", "12.7", "x")

# Conversions
flow.step("numbers", "SelectValues", texts, fields={"meta": {"name": "s", "rename": "i", "type": "Integer"}})
case("parsed", "Dummy", "numbers", "i 1234 12")
flow.on_error("numbers", "unparsed", nr_valuename="n", fields_valuename="f", codes_valuename="c")
EXPECTED["unparsed"] = ["s,n,f,c", "x,1,s,SELECT001"]
shown = {"name": "x", "type": "String", "conversion_mask": "#,##0.00", "decimal_symbol": ",", "grouping_symbol": "."}
case(
    "masked",
    "SelectValues",
    flow.grid("floats", "x:Number", 0.125, 1234.5),
    'x "0,12" "1.234,50"',
    fields={"meta": shown},
)
calculations = [
    {"field_name": "half", "calc_type": "CONSTANT", "field_a": "1.5", "value_type": "Number", "remove": True},
    {"field_name": "product", "calc_type": "MULTIPLY", "field_a": "i", "field_b": "half", "value_type": "Number"},
    {
        "field_name": "next",
        "calc_type": "ADD_MONTHS",
        "field_a": "d",
        "field_b": "i",
        "value_type": "String",
        "conversion_mask": "dd.MM.",
    },
    {"field_name": "week", "calc_type": "WEEK_OF_YEAR_ISO8601", "field_a": "d", "value_type": "Integer"},
]
dated = flow.grid("dated", "i:Integer, d:Date:yyyy-MM-dd", (3, "2021-01-31"))
case(
    "calculated",
    "Calculator",
    dated,
    "i,d,product,next,week 3,2021-01-31~00:00:00,6.0,30.04.,4",
    calculation=calculations,
)

# Conditions fold from the left, and null is less than anything.
siblings = [
    condition("shop", "=", "String", "A"),
    condition("n", "<", "Integer", 2, operator="OR"),
    condition("shop", "<>", "String", "A", operator="AND"),
]
case("filtered", "FilterRows", sales, "shop,n b,1 a,", compare={"condition": {"conditions": {"condition": siblings}}})

# A sort without case makes later steps ignore it too.
folded = sort("folded", sales, "shop", case_sensitive=False)
measures = [
    {"aggregate": name, "subject": "n", "type": kind}
    for name, kind in [("mean", "AVERAGE"), ("given", "COUNT_ALL"), ("rows", "COUNT_ANY")]
]
case(
    "grouped",
    "GroupBy",
    folded,
    "shop,mean,given,rows ,4,1,1 a,2,1,2 b,3,2,2",
    group=named("shop"),
    fields=fields(*measures),
)
sums = fields(
    {"aggregate": "total", "subject": "n", "type": "SUM"}, {"aggregate": "running", "subject": "n", "type": "CUM_SUM"}
)
runs = flow.grid("runs", "k, n:Integer", ("a", 1), ("a", 2), ("b", 3), ("a", 4))
case(
    "on_rows",
    "GroupBy",
    runs,
    "k,n,total,running a,1,3,1 a,2,3,3 b,3,3,3 a,4,4,4",
    group=named("k"),
    fields=sums,
    all_rows=True,
)
case("neighbours", "Unique", runs, "k,n a,1 b,3 a,4", fields=named("k"))
falling = sort("falling", runs, "n", ascending=False)
case("larger", "FilterRows", falling, "k,n a,4 b,3", compare={"condition": condition("n", ">", "Integer", 2)})
case(
    "lines",
    "GroupBy",
    runs,
    "k,n,total,line a,1,3,1 a,2,3,2 b,3,3,1 a,4,4,1",
    group=named("k"),
    fields=fields({"aggregate": "total", "subject": "n", "type": "SUM"}),
    all_rows=True,
    add_linenr=True,
    linenr_fieldname="line",
)
none = flow.step("none", "FilterRows", runs, compare={"condition": condition("k", "IS NULL")})
case("of_nothing", "GroupBy", none, "rows 0", fields=fields(measures[2]), give_back_row=True)
case(
    "wrapped",
    "Sequence",
    runs,
    "k,n,id a,1,5 a,2,7 b,3,5 a,4,7",
    valuename="id",
    start_at=5,
    increment_by=2,
    max_value=8,
)

# Joins
prices = flow.grid("prices", "shop, p:Integer", (None, 0), ("b", 7), ("b", 8), ("c", 9))
keys = {"keys_1": {"key": "shop"}, "keys_2": {"key": "shop"}}
sides = [sort("left", sales, "shop"), sort("right", prices, "shop")]
expected = "shop,n,shop_1,p ,4,,0 A,2,, a,,, b,1,b,7 b,1,b,8 b,6,b,7 b,6,b,8 ,,c,9"
case("joined", "MergeJoin", sides, expected, step1="left", step2="right", join_type="FULL OUTER", **keys)
case(
    "unsorted",
    "MergeJoin",
    [sales, prices],
    "shop,n,shop_1,p b,1,b,7 b,1,b,8",
    step1=sales,
    step2=prices,
    join_type="INNER",
    **keys,
)
lookup = {"key": {"name": "shop", "field": "shop"}, "value": {"name": "p", "default": -1, "type": "Integer"}}
case(
    "looked_up", "StreamLookup", [sales, prices], "shop,n,p b,1,8 A,2,-1 a,,-1 ,4,0 b,6,8", from_=prices, lookup=lookup
)
old, new = (
    flow.grid("old", "k, v", ("a", 1), ("b", 1), ("c", 1)),
    flow.grid("new", "k, v", ("b", 1), ("c", 2), ("d", 1)),
)
compared = {"reference": old, "compare": new, "keys": {"key": "k"}, "values": {"value": "v"}, "flag_field": "f"}
case("compared", "MergeRows", [old, new], "k,v,f a,1,deleted b,1,identical c,2,changed d,1,new", **compared)

# Text and shape
word = flow.grid("word", "s", "Aba;cd")
replace = {"in_stream_name": "s", "out_stream_name": "r", "replace_string": "a", "replace_by_string": "${SUFFIX}"}
case("replaced", "ReplaceString", word, "s,r Aba;cd,!b!;cd", fields=fields(replace))
case("cut", "StringCut", word, "s ;c", fields=fields({"in_stream_name": "s", "cut_from": -1, "cut_to": -3}))
case(
    "split",
    "SplitFieldToRows3",
    word,
    "s,part,i Aba;cd,Aba,1 Aba;cd,cd,2",
    splitfield="s",
    delimiter=";",
    newfield="part",
    rownum=True,
    rownum_field="i",
    resetrownumber=True,
)
groups = fields({"name": "head", "type": "String"}, {"name": "digit", "type": "Integer"})
case(
    "matched",
    "RegexEval",
    word,
    "s,ok,head,digit Aba;cd,true,Aba,",
    matcher="s",
    script=r"(\w+);(\d)?.*",
    resultfieldname="ok",
    allowcapturegroups=True,
    fields=groups,
)
wide = flow.grid("wide", "id, x:Integer, y:Integer", (1, 10, None))
normalised = fields(*({"name": name, "value": name, "norm": "v"} for name in "xy"))
long = flow.step("long", "Normaliser", wide, typefield="t", fields=normalised)
case("unpivoted", "Dummy", long, "id,t,v 1,x,10 1,y,")
targets = fields(
    *({"field_name": "v", "key_value": name, "target_name": name, "target_type": "Integer"} for name in "yx")
)
case("pivoted", "Denormaliser", long, "id,y,x 1,,10", key_field="t", group=named("id"), fields=targets)

# Hops deal rows in turn, unless they copy them.
flow.step("dealer", "Dummy", runs, distribute=True)
case("odd", "Dummy", "dealer", "k,n a,1 b,3")
case("even", "Dummy", "dealer", "k,n a,2 a,4")

doubled = {"field_name": "twice", "calc_type": "ADD", "field_a": "value", "field_b": "value", "value_type": "Integer"}
mapping.step("in", "MappingInput", fields=named("value"))
mapping.step("out", "MappingOutput", mapping.step("add", "Calculator", "in", calculation=doubled))
paths = {
    "input": {"mapping": {"main_path": True, "rename_on_output": True, "connector": {"parent": "x", "child": "value"}}}
}
case(
    "mapped",
    "SimpleMapping",
    wide,
    "id,x,y,twice 1,10,,20",
    filename="${Internal.Entry.Current.Directory}/double.ktr",
    mappings=paths,
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return pentaho.convert(tmp_path_factory.mktemp("rows"), flow, mapping)


@pytest.fixture(scope="module")
def found(project):
    return pentaho.rows(project, "rows", EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
def test_rows(found, name):
    assert found[name] == EXPECTED[name]


def test_all_is_carried_across_into_clean_code(project):
    assert {component["status"] for component in project.job("rows")["components"]} == {"AUTO"}
    assert_clean(project)


def test_a_setting_that_is_not_read_and_a_missing_field_are_named(tmp_path):
    odd = pentaho.Transformation()
    odd.step("pass", "Dummy", odd.grid("grid", "a", 1), novelty="Y")
    odd.step("pick", "SelectValues", "pass", fields=named("b"))
    components = pentaho.convert(tmp_path, odd).components("flow")
    assert (components["pass"]["status"], components["pick"]["status"]) == ("PARTIAL", "MANUAL")
    assert "novelty" in components["pass"]["review"][0]["message"]
    assert "`b`" in components["pick"]["reason"]["message"]


def test_a_long_flow_stays_within_sparks_limit_of_rounds(tmp_path):
    flow = pentaho.Transformation("long")
    last = flow.grid("start", "n0:Integer", 0)
    for at in range(70):
        sum_ = {"field_name": f"n{at + 1}", "calc_type": "ADD", "field_a": f"n{at}", "field_b": "one"}
        one = {"field_name": "one", "calc_type": "CONSTANT", "field_a": "1", "value_type": "Integer", "remove": True}
        last = flow.step(f"add {at}", "Calculator", last, calculation=[one, sum_ | {"value_type": "Integer"}])
    assert pentaho.rows(pentaho.convert(tmp_path, flow), "long", [last])[last][1] == ",".join(map(str, range(71)))


def test_engine_switches_that_change_rows_are_flagged(tmp_path):
    flow = pentaho.Transformation("switched")
    flow.step("end", "Dummy", flow.grid("start", "a", "x"))
    switches = "KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL=Y\nKETTLE_LENIENT_STRING_TO_NUMBER_CONVERSION=N\n"
    steps = pentaho.convert(tmp_path, flow, files={"kettle.properties": switches}).components("switched")
    assert [(step["status"], len(step["review"])) for step in steps.values()] == [("PARTIAL", 1), ("AUTO", 0)]
