"""Runs scripts in forks of one process that has imported their framework. Python 3.10 will do.

`python script_host.py MODULE` reads a script's path from each line of its input, leaves the
script's output in PATH.out and PATH.err, and answers with its exit status.
"""

import contextlib
import importlib
import os
import runpy
import signal
import sys
import traceback

# A script that takes longer is stopped.
SECONDS = 120
# Modules that a framework imports on first use.
_SLOW_IMPORTS = {"torch": ["torch._inductor.compile_fx"], "tensorflow": ["keras", "tf2onnx"]}


def _run(path: str) -> int:
    for descriptor, suffix in ((1, ".out"), (2, ".err")):
        os.dup2(os.open(path + suffix, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), descriptor)
    signal.alarm(SECONDS)
    sys.argv = [path]
    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
        return int(bool(end.code)) if not isinstance(end.code, int) else end.code
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for name in (sys.argv[1], *_SLOW_IMPORTS.get(sys.argv[1], ())):
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    for line in sys.stdin:
        if not (child := os.fork()):
            status = _run(line.strip())
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=answers, flush=True)


if __name__ == "__main__":
    main()
