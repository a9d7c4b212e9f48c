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
# Right in other ways: more exact, and with each fused op written out and other convolutions.
WIDE = """

class ModelNew(Model):
    def forward(self, *inputs):
        def wide(x):
            return x.double() if torch.is_tensor(x) and x.is_floating_point() else x

        if getattr(self, "is_wide", False):
            return super().forward(*inputs)
        state = {name: wide(x) for name, x in [*self.named_parameters(), *self.named_buffers()]}
        self.is_wide = True
        output = torch.func.functional_call(self, state, tuple(map(wide, inputs)))
        self.is_wide = False
        return output.float() if output.is_floating_point() else output
"""
DECOMPOSED = """

import re
from torch._decomp import decomposition_table
from torch.utils._python_dispatch import TorchDispatchMode


class Decomposing(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        fused = "norm|softmax|logsumexp|elu|mish|silu|softplus|hardswish|sigmoid|loss|addmm"
        if op in decomposition_table and re.search(fused, op.__name__):
            return decomposition_table[op](*args, **kwargs or {})
        return op(*args, **kwargs or {})


class ModelNew(Model):
    def forward(self, *inputs):
        with Decomposing(), torch.backends.mkldnn.flags(enabled=False):
            return super().forward(*inputs)
"""
CANDIDATES = {"same": SAME, "off": OFF, "wide": WIDE, "decomposed": DECOMPOSED}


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


def measure(problem, run, names, flags):
    """The seconds are those of the command with its first candidate alone."""
    with tempfile.TemporaryDirectory() as folder:
        candidates, result = [Path(folder, f"{name}.py") for name in names], Path(folder, "json")
        for name, path in zip(names, candidates):
            path.write_text(problem.read_text() + CANDIDATES[name])
        began = time.monotonic()
        run(["verify", *map(str, [problem, *candidates]), "--json", str(result), *flags])
        seconds = time.monotonic() - began
        verdicts = json.loads(result.read_text())["candidates"] if result.exists() else []
    seconds -= sum(verdict["seconds"] for verdict in verdicts[1:])
    name = f"{problem.parent.name}/{problem.stem}"
    return {"problem": name, "seconds": round(seconds, 2), "verdicts": dict(zip(names, verdicts))}


def verdict_of(row, name):
    return row["verdicts"].get(name, {}).get("verdict", "none")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("globs", nargs="*", default=["level[12]/*.py"])
    parser.add_argument("--candidates", nargs="+", choices=CANDIDATES, default=["same", "off"])
    parser.add_argument("--every", type=int, default=1, help="Take every Nth problem.")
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
    for problem in problems[:: options.every]:
        run = from_scratch if options.cold else in_a_fork
        rows.append(row := measure(problem, run, options.candidates, flags))
        verdicts = (verdict_of(row, name) for name in options.candidates)
        print(row["problem"], *verdicts, row["seconds"], flush=True)
        if options.rows:
            with options.rows.open("a") as file:
                print(json.dumps(row), file=file)
    for name in options.candidates:
        print(f"{name}:", dict(Counter(verdict_of(row, name) for row in rows)))
    print(f"Median: {statistics.median(row['seconds'] for row in rows):.1f} s")


if __name__ == "__main__":
    main()
