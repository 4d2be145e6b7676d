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
