"""Judged cases a second, against the bare call and a hand-written test: python -m benchmarks.speed

Everything runs on torch eager in float32, pinned to one core. Time is the CPU time of this process
and of its worker, so a busy machine changes the ratios little. Nothing is shrunk.
"""

import argparse
import contextlib
import itertools
import math
import os
import statistics
import time
import tracemalloc
from collections import Counter
from dataclasses import replace

import hypothesis
import hypothesis.extra.numpy as hnp
import numpy as np
import psutil
import scipy.special
import torch
from hypothesis import strategies as st

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import Choices, Plan
from tensorfuzz.engine.search import Search
from tensorfuzz.engine.triage import Triage
from tensorfuzz.model.finding import Finding, Mismatch
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.spec import Slot
from tensorfuzz.workers.process import WorkerProcess
from tensorfuzz.workers.runner import LocalRunner

TORCH, TARGET = get_backend("torch"), Target("torch")
_SHAPES = hnp.array_shapes(min_dims=1, max_dims=3, max_side=12)
_ONE = _SHAPES.map(lambda shape: [shape])
# For the baselines: the call, its reference, and a strategy for the shapes of its inputs.
OPS = {
    "add": (torch.add, np.add, hnp.mutually_broadcastable_shapes(num_shapes=2, max_side=12)),
    "tanh": (torch.tanh, np.tanh, _ONE),
    "sum": (lambda x: x.sum(-1), lambda x: x.sum(-1), _ONE),
    "softmax": (lambda x: x.softmax(-1), lambda x: scipy.special.softmax(x, -1), _ONE),
    "matmul": (
        torch.matmul,
        np.matmul,
        hnp.mutually_broadcastable_shapes(signature="(m,k),(k,n)->(m,n)", max_dims=1, max_side=12),
    ),
}
PHASES = ("drawing", "oracle", "transport", "framework", "verdict")


def cpu_seconds():
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


class Meter:
    """Cases, distinct input values and CPU time. Counting the values is left out of the time."""

    def __init__(self):
        self.cases, self.inputs, self.phases = 0, [], Counter()

    def __enter__(self):
        self._started = cpu_seconds()
        return self

    def __exit__(self, *_):
        self.seconds = cpu_seconds() - self._started

    @property
    def rate(self):
        return self.cases / self.seconds

    @property
    def values(self):
        return np.unique(np.concatenate([a.ravel() for a in self.inputs])).size / self.seconds

    def timed(self, phase, function):
        def wrapper(*args, **options):
            started = time.process_time()
            try:
                return function(*args, **options)
            finally:
                self.phases[phase] += time.process_time() - started

        return wrapper


def bare(op, count):
    call, reference, _ = OPS[op]
    inputs = [np.random.default_rng(0).standard_normal((8, 8), "f")] * (
        1 + (op in ("add", "matmul"))
    )
    with Meter() as meter:
        for meter.cases in range(1, 20 * count + 1):
            call(*map(torch.from_numpy, inputs)).numpy()
            reference(*(array.astype(float) for array in inputs))
    meter.inputs = inputs
    return meter


def hand_written(op, count, gradients):
    call, reference, shapes = OPS[op]
    elements = st.floats(-10, 10, width=32)

    @hypothesis.seed(0)
    @hypothesis.settings(max_examples=count, deadline=None, database=None)
    @hypothesis.given(st.data())
    def test(data):
        drawn = data.draw(shapes)
        arrays = [
            data.draw(hnp.arrays(np.float32, shape, elements=elements))
            for shape in getattr(drawn, "input_shapes", drawn)
        ]
        inputs = [torch.from_numpy(array).requires_grad_(gradients) for array in arrays]
        output, expected = call(*inputs), reference(*(array.astype(float) for array in arrays))
        torch.testing.assert_close(output, torch.tensor(expected).float(), rtol=1e-3, atol=1e-3)
        if gradients:
            # Cheaper than gradcheck, and weaker: it trusts the framework's float64 backward.
            upstream = torch.from_numpy(
                data.draw(hnp.arrays(np.float32, tuple(output.shape), elements=elements))
            )
            exact = [tensor.detach().double().requires_grad_() for tensor in inputs]
            rights = torch.autograd.grad(call(*exact), exact, upstream.double())
            for got, right in zip(torch.autograd.grad(output, inputs, upstream), rights):
                torch.testing.assert_close(got, right.float(), rtol=1e-3, atol=1e-2)
        meter.cases += 1
        meter.inputs += arrays

    with Meter() as meter:
        test()
    return meter


class _Unshrunk(Triage):
    def shrunk(self, plan, trial, mismatch, origin):
        symptom = f"symptom: {mismatch.symptom or 'none'}"
        return Finding(trial.case.op, TARGET, mismatch, (trial.case,), (symptom,))


def fuzzed(op, count, gradients, runner):
    harness, meter = Harness(catalogue()[op], TORCH.ops[op], TORCH, TARGET, runner), Meter()
    choices = Choices(["float32"], derivatives=["reverse" if gradients else None])
    search = Search(harness, choices, _Unshrunk(harness, choices.dtypes))
    search.run(1, 8)
    harness.generator.prepare = meter.timed("oracle", harness.generator.prepare)
    harness.execute = meter.timed("running", harness.execute)
    harness.verdict = meter.timed("verdict", harness.verdict)
    search.watch = lambda trial, _: meter.inputs.extend(
        t.values for t in trial.case.tensors.values()
    )
    counted = "derivatives" if gradients else "cases"
    before, own = getattr(search.tally, counted), time.process_time()
    with meter:
        search.run(0, count // 4, first=False)
        own = time.process_time() - own
    meter.cases, phases = getattr(search.tally, counted) - before, meter.phases
    phases["drawing"] = own - phases.total()
    # In a worker, its own time is the framework's and the engine's share is transport.
    in_worker = isinstance(runner, WorkerProcess)
    phases["transport" if in_worker else "framework"] = phases.pop("running")
    phases["framework"] += (meter.seconds - own) * in_worker
    return meter


def compare(count):
    local = LocalRunner(TORCH, "eager", {})
    with contextlib.closing(WorkerProcess(TORCH, TARGET)) as worker:
        print(f"{'':42}{'cases/s':>9}{'values/s':>11}  {' '.join(PHASES)}")
        ratios = {False: [], True: []}
        hand_written("add", 20, gradients=True)  # First calls import more of PyTorch.
        for op in OPS:
            print(f"{op + ', bare call and reference':42}{bare(op, count).rate:9,.0f}")
            for gradients in ratios:
                arms = {
                    "hand-written": hand_written(op, count, gradients),
                    "in-process": fuzzed(op, count, gradients, local),
                    "worker": fuzzed(op, count, gradients, worker),
                }
                ratios[gradients].append(arms["worker"].rate / arms["hand-written"].rate)
                for name, meter in arms.items():
                    shares = (f"{meter.phases[p] / meter.seconds:{len(p)}.0%}" for p in PHASES)
                    label = f"{op}, {name}{', gradients' * gradients}"
                    split = " ".join(shares) if meter.phases else ""
                    print(f"{label:42}{meter.rate:9,.0f}{meter.values:11,.0f}  {split}", flush=True)
    for gradients, found in ratios.items():
        each = ", ".join(f"{op} {ratio:.1f}" for op, ratio in zip(OPS, found))
        kind = "with gradients" if gradients else "forward only"
        print(f"Worker over hand-written, {kind}: {statistics.geometric_mean(found):.1f}x ({each})")


def scaling():
    """One case with its gradient, from filling to verdict, as it grows."""
    runner = LocalRunner(TORCH, "eager", {})
    for op, size in itertools.product(("tanh", "softmax"), (10**4, 10**5, 10**6)):
        harness = Harness(catalogue()[op], TORCH.ops[op], TORCH, TARGET, runner)
        args = harness.generator.usual.args | {"x": Slot((size // 100, 100), "float32")}
        filler = harness.generator.filler(replace(Plan("float32", args), derivative="reverse"), 0)
        times = []
        for number in range(9):
            started = time.process_time()
            verdict = harness.run([harness.generator.fill(filler, number)])[0]
            times.append(
                math.inf if isinstance(verdict, Mismatch) else time.process_time() - started
            )
        typical = times.index(statistics.median(times))
        tracemalloc.start()
        harness.run([harness.generator.fill(filler, typical)])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        each = f"{times[typical] / size * 1e9:5.0f} ns and {peak / size:4.0f} bytes each"
        print(f"{op:8}{size:10,} elements: {each}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=400, help="for the hand-written test")
    args = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    torch.set_num_threads(1)
    compare(args.examples)
    scaling()


if __name__ == "__main__":
    main()
