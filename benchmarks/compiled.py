"""Judged cases a second in a compiled mode, against compiling once for each case.

    python benchmarks/compiled.py [--seconds 60] [TARGET]...

Both arms draw, run and judge the same ops with the same engine, and neither shrinks. Time is the
CPU time of the engine, the worker and its compilers, so a busy machine changes little.
"""

import argparse
import contextlib
import itertools
import os
import tempfile
from dataclasses import replace

import psutil

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.masks import Mask
from tensorfuzz.engine.search import Search
from tensorfuzz.engine.triage import Triage
from tensorfuzz.model.finding import KINDS
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.workers.process import WorkerProcess
from tensorfuzz.workers.runner import Runner
from tensorfuzz_strategies.numerics import ALL

OPS = ("multiply", "sum", "softmax")
EVERY_FAILURE = [Mask(kind, "crash", ()) for kind in KINDS]


def cpu_seconds() -> float:
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def measure(target: Target, worker: WorkerProcess, seconds: float, shared: bool) -> Tally:
    backend = get_backend(target.backend)
    mode = backend.modes[target.mode]
    if not shared:
        mode = replace(mode, fills=1, bundle=1)
        backend = replace(backend, modes={**backend.modes, target.mode: mode})
    harnesses = [Harness(catalogue()[op], backend.ops[op], backend, target, worker) for op in OPS]
    tally, started = Tally(), cpu_seconds()
    for turn, harness in enumerate(itertools.cycle(harnesses)):
        triage = Triage(harness, ALL, list(EVERY_FAILURE), tally=tally)
        search = Search(harness, harness.generator.choices(ALL), triage)
        # The arms have different seeds, so that neither finds the other's kernels in a cache.
        search.run(2 * turn + shared, max(mode.bundle, 4), first=False)
        if (turn + 1) % len(OPS) == 0 and cpu_seconds() - started > seconds:
            break
    tally.seconds = cpu_seconds() - started
    return tally


def warm_up(target: Target, worker: Runner) -> None:
    """A compiler's first graph pays for its imports and its headers."""
    backend = get_backend(target.backend)
    harness = Harness(catalogue()["add"], backend.ops["add"], backend, target, worker)
    Search(
        harness, harness.generator.choices(["float32"]), Triage(harness, ALL, list(EVERY_FAILURE))
    ).run(0, 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="*", default=["torch:compile", "tensorflow:xla"])
    parser.add_argument("--seconds", type=float, default=60, help="at least this, for each arm")
    arguments = parser.parse_args()
    print("| Target | Arm | CPU s | Judged cases | Structures | Graphs | Cases/s | Ratio |")
    print("| --- | --- | --: | --: | --: | --: | --: | --: |")
    for target in map(Target.parse, arguments.targets):
        with tempfile.TemporaryDirectory() as cache:
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache
            worker = WorkerProcess(get_backend(target.backend), target)
            with contextlib.closing(worker):
                warm_up(target, worker)
                arms = [measure(target, worker, arguments.seconds, s) for s in (False, True)]
        rates = [tally.cases / tally.seconds for tally in arms]
        for name, tally, rate in zip(("a graph a case", "shared graphs"), arms, rates):
            print(
                f"| `{target.backend}:{target.mode}` | {name} | {tally.seconds:.0f} "
                f"| {tally.cases:,} | {tally.draws:,} | {tally.graphs:,} | {rate:.1f} "
                f"| {rate / rates[0]:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
