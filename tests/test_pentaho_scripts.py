"""JavaScript, formulas and Java expressions beyond single expressions: state, loops, objects and rows."""

import pytest

import pentaho
from harness import assert_clean

ORDERS = (
    "id:Integer, name, amount:Number, tags",
    (1, "Ann", "2.5", "a|b"),
    (2, None, "10", "c"),
    (3, "Ann", None, 'x"y'),
)
ANSWERS = ("body", '{"user": {"name": "Zoë", "age": 30}, "tags": ["a", 1.5]}', '{"user": null}', "not JSON")

# Each script with its input, its outputs, and the cells that it adds to each row.
SCRIPTS = {
    "leak": (ORDERS, "var seen; if (amount > 5) seen = tags;", "seen", ["undefined", "c", "c"]),
    "total": (ORDERS, "var sum; sum = (sum || 0) + amount;", "sum:Number", ["2.5", "12.5", "12.5"]),
    "previous": (
        ORDERS,
        "var last; var same = last == name; if (name != null) last = name;",
        "same:Boolean",
        ["false", "false", "false"],
    ),
    "mixed": (ORDERS, "var v = id == 2 ? 5 : name; var w = v + 1;", "w", ["Ann1", "6", "Ann1"]),
    "functions": (
        ORDERS,
        """var kind = grade(id + 0) + grade(7);
        function grade(n) { switch (n) { case 1: return "one"; case 2: n *= 2; case 3: break; default: return "?"; }
        if (n > 3) return "big"; return "small"; }""",
        "kind",
        ["one?", "big?", "small?"],
    ),
    "loops": (
        ORDERS,
        """var out = "", n = 0;
        for each (var tag in tags.split("|")) { if (tag == "b") continue; out += tag + ";"; }
        for (var i = 0; i < id; i++) { if (i == 2) break; n += 10; }
        do { n++; } while (n % 4);""",
        "out, n:Integer",
        ["a;,12", "c;,24", '"x""y;",24'],
    ),
    "unrolled": (
        ORDERS,
        "var hits = 0, odd = [1, 3, 3]; for (i = 0; i < odd.length; i++) if (id == odd[i]) hits++;",
        "hits:Integer",
        ["1", "0", "2"],
    ),
    "stringify": (
        ORDERS,
        """var o = {n: amount}, parts = tags.split("|"), copy = [];
        for (i = 0; i < parts.length; i++) copy.push(parts[i]);
        if (name != null) o.who = name;
        o.tags = copy;
        var text = JSON.stringify(o).replace(/"/g, "'").replace(/,/g, ";");""",
        "text",
        ["{'n':2.5;'who':'Ann';'tags':['a';'b']}", "{'n':10;'tags':['c']}", "{'n':null;'who':'Ann';'tags':['x\\'y']}"],
    ),
    "parse": (
        ANSWERS,
        """var who = "nobody", count = 0;
        try { var o = JSON.parse(body); count = "tags" in o ? o.tags.length : -1;
        who = o.user.name + o.user.age + o.tags[1]; }
        catch (e) { who += "!"; }""",
        "who, count:Integer",
        ["Zoë301.5,2", "nobody!,-1", "nobody!,0"],
    ),
    "escapes": (
        ("text", "a%20b%u20AC%zz", "é /"),
        """var plain = unescape(text), coded = encodeURIComponent(plain),
        m = /(x)?( )/.exec(plain), g = m[1] + m[2] + ".";""",
        "plain, coded, g",
        ["a b€%zz,a%20b%E2%82%AC%25zz,undefined .", "é /,%C3%A9%20%2F,undefined ."],
    ),
    "dates": (
        ("day:Integer", 31),
        """var d = new Date(2021, 0, day, 13, 5); d.setMonth(1); d.setHours(1, 2);
        var text = date2str(d, "yyyy-MM-dd HH:mm") + " " +
        date2str(dateAdd(d, "wd", 3), "E d") + " " + (2.5).toFixed(0);""",
        "text",
        ["2021-03-03 01:02 Mon 8 3"],
    ),
    "calendar": (
        ("day:Date:yyyy-MM-dd", "2021-01-31"),
        """var c = new java.util.GregorianCalendar(new java.util.Locale("en", "us")),
        f = java.text.SimpleDateFormat("D");
        c.setTime(day); c.add(c.MONTH, 1); var text = f.format(c.getTime());
        f.applyPattern("EEE"); text += f.format(day) + c.get(java.util.Calendar.MONTH);""",
        "text",
        ["59Sun1"],
    ),
}
NATIVE = ["leak", "mixed", "functions", "unrolled", "stringify", "escapes", "dates"]


def script(flow, name, source, code, outputs="", *, start="", compatible=False):
    """`outputs` reads as "a, b:Integer"."""
    parts = ([*output.strip().split(":"), "String"] for output in outputs.split(",") if output)
    scripts = [{"jsScript_type": kind, "jsScript_script": text} for kind, text in enumerate([code, start])]
    fields = {"field": [{"name": part[0], "type": part[1]} for part in parts]}
    return flow.step(
        name, "ScriptValueMod", source, compatible=compatible, jsScripts={"jsScript": scripts}, fields=fields
    )


def only(flow, source, fields):
    names = [{"name": field.strip().split(":")[0]} for field in fields.split(",")]
    return flow.step(f"{source} result", "SelectValues", source, fields={"field": names})


def formula(flow, name, kind, source, **fields):
    lines = [{"field_name": field, "value_type": ty, "formula_string": code} for field, (ty, code) in fields.items()]
    return flow.step(name, kind, source, formula=lines)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    flow, native = pentaho.Transformation(parameters={"WHO": "world"}), pentaho.Transformation("native")
    for name, (grid, code, outputs, _) in SCRIPTS.items():
        for each in [flow, native] if name in NATIVE else [flow]:
            only(each, script(each, name, each.grid(f"{name} rows", *grid), code, outputs), outputs)
    orders = flow.grid("orders", *ORDERS)
    put = """var parts = tags.split("|"), tag = "last";
        for (i = 0; i < parts.length; i++) {
            var copy = createRowCopy(getOutputRowMeta().size()), at = getInputRowMeta().size();
            copy[at++] = upper(parts[i]);
            putRow(copy);
        }
        trans_Status = getProcessCount("r") == 2 ? CONTINUE_TRANSFORMATION : SKIP_TRANSFORMATION;"""
    only(flow, script(flow, "put", orders, put, "tag"), "id, tag")
    only(flow, script(flow, "late", orders, "if (id == 2) trans_Status = SKIP_TRANSFORMATION;"), "id")
    start = 'var greeting = "hello " + getVariable("WHO", "") + getVariable("UNSET", "!"), n = 10;'
    only(flow, script(flow, "started", orders, "n++;", "greeting, n:Integer", start=start), "greeting, n")
    old = """var short = name.Clone().upper().leftstr(2).getString();
        if (name.isNull()) name.setValue("none"); tags.replace("|", "+"); var shown = id + "";"""
    only(flow, script(flow, "old", orders, old, "short, shown", compatible=True), "name, tags, short, shown")
    failing = script(flow, "failing", orders, 'if (id == 3) throw "no"; var size = name.length;', "size:Integer")
    only(flow, flow.on_error(failing, "failed", codes_valuename="code"), "id, code")
    only(flow, failing, "id, size")
    sums = formula(
        flow, "sums", "Formula", orders, third=("Number", "[amount] / 3 * 3"), label=("String", '[third] & ""')
    )
    only(flow, sums, "third, label")
    flow.step("java", "JavaFilter", orders, condition='name != null && id > 1 && name.equals("Ann")')
    only(flow, "java", "id")
    return pentaho.convert(tmp_path_factory.mktemp("scripts"), flow, native)


@pytest.fixture(scope="module")
def results(project):
    names = [name for name in project.components("flow") if name.endswith(" result")]
    return {name.removesuffix(" result"): lines[1:] for name, lines in pentaho.rows(project, "flow", names).items()}


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(results, name):
    assert results[name] == SCRIPTS[name][3]


def test_rows_are_put_before_the_one_that_goes_on(results):
    assert results["put"] == ["1,A", "1,B", "2,C", "2,last", '3,"X""Y"']


def test_a_status_that_the_first_row_does_not_set_is_ignored(results):
    assert results["late"] == ["1", "2", "3"]


def test_the_start_script_gives_first_values(results):
    assert results["started"] == ["hello world!,11", "hello world!,12", "hello world!,13"]


def test_values_are_changed_in_place(results):
    assert results["old"] == ["Ann,a+b,AN, 1", "none,c,, 2", 'Ann,"x""y",AN, 3']


def test_failures_take_the_error_hop(results):
    assert (results["failing"], results["failed"]) == (["1,3"], ["2,SCR-001", "3,SCR-001"])


def test_a_formula_computes_in_decimals_and_reads_earlier_lines(results):
    assert results["sums"] == ["2.5,2.5", "10.0,10.0", ","]


def test_a_java_filter_keeps_the_true_rows(results):
    assert results["java"] == ["3"]


def test_fields_of_unknown_type_act_as_what_they_turn_out_to_be(tmp_path):
    connection = {"name": "db", "type": "POSTGRESQL", "server": "localhost", "database": "shop"}
    flow = pentaho.Transformation(connections=[connection])
    query = flow.step("query", "TableInput", connection="db", sql="SELECT * FROM orders")
    code = """var sum = id + amount, joined = name + id, size = name == null ? -1 : name.length,
        either = id > 1 ? name : amount, month = date2str(day, "MM"), same = id == "2";"""
    outputs = "sum:Integer, joined, size:Integer, either, month, same:Boolean"
    only(flow, script(flow, "columns", query, code, outputs), outputs)
    only(flow, script(flow, "python", query, f"for (i = 0; i < id; i++) {{ {code} }}", outputs), outputs)
    lines = {
        "next": ("Integer", "[id] + 1"),
        "label": ("String", 'IF([amount] > 3; [name] & [id]; "year " & YEAR([day]))'),
        "half": ("Number", "[amount] / 2"),
    }
    only(flow, formula(flow, "formula", "Formula", query, **lines), ", ".join(lines))
    lines = {"twice": ("Integer", "id * 2"), "tag": ("String", '"#" + id')}
    only(flow, formula(flow, "java", "Janino", query, **lines), ", ".join(lines))
    table = tmp_path / "orders.csv"
    table.write_text("id,name,amount,day\n1,Ann,2.5,2021-03-04 00:00:00\n2,,4.0,\n")
    names = [f"{name} result" for name in ("columns", "python", "formula", "java")]
    found = pentaho.rows(pentaho.convert(tmp_path, flow), "flow", names, "--table", "orders", table)
    columns, python, computed, java = (sorted(lines[1:]) for lines in found.values())
    assert columns == python == ["3,Ann1,3,2.5,03,false", "6,2,-1,,,true"]
    assert (computed, java) == (["2,year 2021,1.25", "3,,2.0"], ["2,#1", "4,#2"])


def test_scripts_without_loops_need_no_python_on_rows(project):
    assert "compute(" not in project.source("native")


def test_code_is_flagged_and_kept_but_formulas_are_not(project):
    flags = {name: [flag["code"] for flag in part["review"]] for name, part in project.components("flow").items()}
    assert (flags["mixed"], flags["java"], flags["sums"]) == (["hand-written-code"], ["hand-written-code"], [])
    assert "# | var v = id == 2 ? 5 : name;" in project.source("flow")


def test_the_generated_code_is_clean(project):
    assert_clean(project)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("var x = <a>{name}</a>;", "XML (E4X)"),
        ('var x = fireToDB("db", "select 1");', "`fireToDB`"),
        ("var x = nothing + 1;", "`nothing`"),
        ("function f(n) { return f(n); } var x = f(1);", "recursive function `f`"),
        ('var a = [], b = a; a.push("x"); var x = b.length;', "two names"),
        ("var x = " + "(" * 2000 + "1" + ")" * 2000, "parenthesized"),
    ],
    ids=range(6),
)
def test_what_is_not_translated_is_refused_by_name(tmp_path, code, reason):
    flow = pentaho.Transformation()
    script(flow, "script", flow.grid("orders", *ORDERS), code, "x")
    component = pentaho.convert(tmp_path, flow).components("flow")["script"]
    assert component["status"] == "MANUAL"
    assert reason in component["reason"]["message"]
