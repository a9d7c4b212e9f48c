"""`tensorfuzz verify` on KernelBench: python -m benchmarks.kernelbench CHECKOUT [GLOB]...

Each problem's model is its own candidate, and is one again with its output 1% too large. Each
problem runs in a fork of this process, so the times leave out the imports, unless --cold is given.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

SAME = "\n\nModelNew = Model\n"
OFF = """

class ModelNew(Model):
    def forward(self, *inputs):
        output = super().forward(*inputs)
        return (output * 1.01).to(output.dtype) if output.is_floating_point() else output + 1
"""


def in_a_fork(words):
    from tensorfuzz.cli.app import main

    if pid := os.fork():
        os.waitpid(pid, 0)
        return
    sys.argv = ["tensorfuzz", *words]
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    try:
        main()
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(0)


def from_scratch(words):
    subprocess.run([sys.executable, "-m", "tensorfuzz", *words], stdout=subprocess.DEVNULL)


def measure(problem, run, flags, cold):
    with tempfile.TemporaryDirectory() as folder:
        same, off, result = (Path(folder, name) for name in ("same.py", "off.py", "result.json"))
        same.write_text(problem.read_text() + SAME)
        off.write_text(problem.read_text() + OFF)
        began = time.monotonic()
        candidates = [same] if cold else [same, off]
        run(["verify", *map(str, [problem, *candidates]), "--json", str(result), *flags])
        seconds = time.monotonic() - began
        verdicts = json.loads(result.read_text())["candidates"] if result.exists() else []
    seconds -= sum(verdict["seconds"] for verdict in verdicts[1:])
    name = f"{problem.parent.name}/{problem.stem}"
    return {"problem": name, "seconds": round(seconds, 2), "verdicts": verdicts}


def verdict_of(row, position):
    verdicts = row["verdicts"]
    return verdicts[position]["verdict"] if position < len(verdicts) else "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("globs", nargs="*", default=["level[12]/*.py"])
    parser.add_argument("--seed", default="0")
    parser.add_argument("--gradients", action="store_true")
    parser.add_argument("--cold", action="store_true", help="Time the whole command.")
    parser.add_argument("--rows", type=Path, help="Append each problem's verdicts to this file.")
    options = parser.parse_args()
    for pool in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{pool}_NUM_THREADS", "1")
    if not options.cold:
        import torch._dynamo  # noqa: F401

        import tensorfuzz.verifying.run  # noqa: F401
    problems = sorted({path for glob in options.globs for path in options.checkout.rglob(glob)})
    flags, rows = ["--seed", options.seed, *["--gradients"] * options.gradients], []
    for problem in problems:
        run = from_scratch if options.cold else in_a_fork
        rows.append(row := measure(problem, run, flags, options.cold))
        print(row["problem"], verdict_of(row, 0), verdict_of(row, 1), row["seconds"], flush=True)
        if options.rows:
            with options.rows.open("a") as file:
                print(json.dumps(row), file=file)
    accepted = [row for row in rows if verdict_of(row, 0) == "pass"]
    print("As their own candidates:", dict(Counter(verdict_of(row, 0) for row in rows)))
    if not options.cold:
        print("Of those accepted, 1% off:", dict(Counter(verdict_of(row, 1) for row in accepted)))
    print(f"Median: {statistics.median(row['seconds'] for row in rows):.1f} s")


if __name__ == "__main__":
    main()
