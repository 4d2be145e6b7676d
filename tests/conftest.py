"""Run the tests under `decant engine -- pytest`, or each run of a job starts a Spark of its own."""

import pytest

import talend
from harness import convert
from servers import mariadb, mongodb, postgres  # noqa: F401 (fixtures)


@pytest.fixture(scope="module")
def batch(request, tmp_path_factory):
    """Runs the module's chosen `batched` tests as one job. Gives each its paused generator and its view of the run."""
    chosen = (item.function for item in request.session.items if item.module is request.module)
    job, paused = talend.Job("batch"), {}
    for number, case in enumerate(test.case for test in chosen if hasattr(test, "case")):
        job.scope = f"t{number}_"
        paused[case] = case(job), job.scope
        next(paused[case][0])
    run = convert(tmp_path_factory.mktemp("batch"), job).run("batch", succeeds=None)
    return {case: (steps, run.within(scope)) for case, (steps, scope) in paused.items()}
