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
    runtime = importlib.import_module(f"{request['package']}.runtime").__name__
    for name in [name for name in sys.modules if f"{name}.".startswith(f"{runtime}.")]:
        sys.modules[name.replace(runtime, "decant_runtime", 1)] = sys.modules[name]
    from . import check, run

    return run.main(request) if request["command"] == "run" else check.main(request)


sys.exit(main())
