"""Takes one request from `decant`, as JSON on standard input."""

import importlib
import json
import logging
import sys
from pathlib import Path


def main() -> int:
    request = json.load(sys.stdin)
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(Path(request["project"]) / "src"))
    # The project's own copy of the runtime is the one that runs.
    sys.modules["decant_runtime"] = importlib.import_module(f"{request['package']}.runtime")
    from . import check, run

    return run.main(request) if request["command"] == "run" else check.main(request)


sys.exit(main())
