"""`decant convert`: what it reads, what it reports and what it leaves alone. None of this needs Spark."""

import io
import os
import zipfile

import pytest

import talend
from harness import Project, convert, convert_files, decant
from talend import Job, Output, q

SECRET = "c4nary-Zx81q"


def greeting(name="hello", text="hi", **options):
    job = Job(name, **options)
    job.say("out", q(text))
    return job


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return content.getvalue()


def of_file(folder, name, content):
    return Project(folder / "out", talend.write(folder, {name: content}) / name)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def names(project):
    return [job["name"] for job in project.report["jobs"]]


def build(job, with_items=True):
    files = {"jobInfo.properties": f"job={job.name}\n", "lib/routines.jar": "not read"}
    items = {f"{job.name}/items/{path}": text for path, text in talend.project(job).items()}
    return files | items if with_items else files


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("hello_0.1.item", greeting().item()),
        ("export.zip", zipped(talend.project(greeting()))),
        ("windows.zip", zipped({path.replace("/", "\\"): text for path, text in talend.project(greeting()).items()})),
        ("no-extension", zipped(talend.project(greeting()))),
        ("nested.zip", zipped({"builds/hello.zip": zipped(build(greeting()))})),
        ("hello_0.1.item", greeting().item().replace("UTF-8", "UTF-16").replace("\n", "\r\n").encode("utf-16")),
    ],
    ids=["item", "zip", "backslashes", "by content", "nested build", "UTF-16"],
)
def test_every_kind_of_export_is_read(tmp_path, name, content):
    project = of_file(tmp_path, name, content)
    assert (project.conversion.returncode, names(project)) == (0, ["hello"])
    assert project.job("hello")["functional"]


def test_a_build_takes_the_context_that_operators_have_edited(tmp_path):
    edited = {"hello/shop/hello_0_1/contexts/Default.properties": "folder=D\\:/edited\n"}
    project = of_file(tmp_path, "hello.zip", zipped(build(greeting(context={"folder": "C:/designed"})) | edited))
    assert '"D:/edited"' in project.source("hello")


def test_a_build_without_items_says_how_to_build_again(tmp_path):
    done = of_file(tmp_path, "hello.zip", zipped(build(greeting(), with_items=False))).conversion
    assert done.returncode == 1
    assert 'tick "Items"' in done.stderr


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("cut_0.1.item", greeting().item()[:400], "cut_0.1.item:7: not well-formed XML"),
        ("empty_0.1.item", "", "empty_0.1.item:1: not well-formed XML"),
        ("binary_0.1.item", bytes(range(256)), "binary_0.1.item"),
        ("cut.zip", zipped(talend.project(greeting()))[:200], "cut.zip"),
        ("page.xml", "<html/>", "page.xml: not a job"),
    ],
    ids=["truncated", "empty", "binary", "truncated zip", "foreign"],
)
def test_an_unreadable_file_costs_only_itself(tmp_path, name, content, said):
    talend.write(tmp_path, {name: content, "hello_0.1.item": greeting().item()})
    project = Project(tmp_path / "out", tmp_path / name, tmp_path / "hello_0.1.item")
    assert (project.conversion.returncode, names(project)) == (1, ["hello"])
    assert said in project.conversion.stderr
    assert [entry["file"] for entry in project.report["unreadable"]] == [name]


def test_no_job_is_status_1_and_wrong_usage_status_2(tmp_path):
    assert Project(tmp_path / "out", tmp_path).conversion.returncode == 1
    assert Project(tmp_path / "out", tmp_path / "missing").conversion.returncode == 1
    assert not (tmp_path / "out").exists()
    assert decant("convert", tmp_path, "--to", "nowhere", "--out", tmp_path).returncode == 2
    assert decant("run", tmp_path, "hello").returncode == 1


def test_only_the_latest_version_outside_the_recycle_bin_is_a_job(tmp_path):
    jobs = greeting(text="old", version="0.9"), greeting(text="new", version="0.10"), greeting("gone", deleted=True)
    stale = {"SHOP/temp/process/copy_0.1.item": greeting("copy").item()}
    project = convert_files(tmp_path, talend.project(*jobs) | stale)
    assert names(project) == ["hello"]
    assert "new" in project.source("hello")


def test_projects_may_reuse_names_and_a_call_stays_in_its_own(tmp_path):
    parent = Job("parent")
    parent.call(greeting())
    files = talend.project(parent, greeting(), name="A") | talend.project(parent, name="B")
    jobs = {job["id"]: job for job in convert_files(tmp_path, files).report["jobs"]}
    assert {name: job["functional"] for name, job in jobs.items()} == {
        "A/hello": True,
        "A/parent": True,
        "B/parent": False,
    }
    assert jobs["B/parent"]["components"][0]["reason"]["code"] == "missing-job"


def test_each_component_has_its_status_and_its_lines(tmp_path):
    job = Job("mixed")
    rows = job.rows("n:int", [1])
    rows.to("tSortRow", NEW_OPTION=True).to("tMadeUp", WHERE=q("there")).to("tJavaRow", CODE="new Thread().start();")
    job.node("tMadeUp", ACTIVATE=False)
    project = convert(tmp_path, job)
    components = project.components("mixed")
    assert {name: (part["status"], part["enabled"]) for name, part in components.items()} == {
        "tFixedFlowInput_1": ("AUTO", True),
        "tSortRow_1": ("PARTIAL", True),
        "tMadeUp_1": ("UNSUPPORTED", True),
        "tJavaRow_1": ("MANUAL", True),
        "tMadeUp_2": ("UNSUPPORTED", False),
    }
    assert "NEW_OPTION" in components["tSortRow_1"]["review"][0]["message"]
    placeholder, module = components["tMadeUp_1"], project.source("mixed")
    assert "tMadeUp" in job.item().splitlines()[placeholder["source"]["line"] - 1]
    assert "tMadeUp_1" in module.splitlines()[placeholder["target"]["line"] - 1]
    assert 'WHERE: "there"' in module


def test_no_secret_crosses_over(tmp_path):
    places = [f"{SECRET}{number}" for number in range(8)]
    job = Job("keys", {"login:Password": places[0], "api_token": places[1], "url": f"ftp://me:{places[2]}@host/in"})
    job.node("tMadeUp", PASSWORD=q(places[3]), COMMAND=q(f"mysqldump -u me -p{places[4]} shop"))
    job.java(f'String password = "{places[5]}"; System.out.println(password);')
    job.java(f'connect("user=me;password={places[6]}")')
    job.rows("key, value", ["db_password", places[7]]).to("tContextLoad")
    project = convert(tmp_path, job)
    assert [path for path, content in contents(project.folder).items() if SECRET.encode() in content] == []
    assert SECRET not in project.conversion.stdout + project.conversion.stderr
    assert "Default.login" in project.report["secrets"]


def test_text_from_an_export_stays_text(tmp_path):
    hostile = '"""\nimport os #\\'
    job = Job("text", {"value": hostile})
    job.rows("name", [hostile]).map(Output("class", {"def": "row.name"}), LABEL=hostile, COMMENT=hostile).show("out")
    files = talend.project(job)
    files["SHOP/process/text_0.1.properties"] = job.properties().replace('label="text"', 'label="../../up"')
    project = convert_files(tmp_path, files)
    assert project.job("../../up")["functional"]
    assert not [line for line in project.source("../../up").splitlines() if line.lstrip().startswith("import os")]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["export", "out"]


def test_the_same_input_gives_the_same_bytes_on_any_number_of_threads(tmp_path):
    export = talend.write(tmp_path / "export", talend.project(*(greeting(f"job{number}") for number in range(9))))
    for threads in "14":
        options = {"env": os.environ | {"RAYON_NUM_THREADS": threads}, "check": True}
        decant("convert", export, "--to", "databricks", "--out", tmp_path / threads, **options)
    assert contents(tmp_path / "1") == contents(tmp_path / "4")


def test_converting_again_keeps_what_a_person_has_edited(tmp_path):
    first = convert(tmp_path / "1", greeting("edited"), greeting("untouched"), greeting("dropped"))
    modules = first.folder / "src/etl/jobs"
    talend.write(modules, {"edited.py": "# mine\n", "notes.txt": "mine"})
    changed = talend.project(greeting("edited", "changed"), greeting("untouched", "changed"))
    again = Project(first.folder, talend.write(tmp_path / "2", changed))
    assert "kept src/etl/jobs/edited.py" in again.conversion.stdout
    found = contents(modules)
    assert sorted(found) == ["__init__.py", "edited.py", "edited.py.new", "notes.txt", "preflight.py", "untouched.py"]
    assert found["edited.py"] == b"# mine\n"
    assert b"changed" in found["edited.py.new"]
    assert b"changed" in found["untouched.py"]


def test_settings_name_the_package_and_a_wrong_one_is_an_error(tmp_path):
    talend.write(tmp_path, {"out/decant.toml": 'package = "shop"'})
    project = convert(tmp_path, greeting())
    assert (project.folder / "src/shop/jobs/hello.py").exists()
    talend.write(tmp_path, {"out/decant.toml": 'pakage = "shop"'})
    done = Project(project.folder, tmp_path / "export").conversion
    assert done.returncode == 1
    assert "pakage" in done.stderr
