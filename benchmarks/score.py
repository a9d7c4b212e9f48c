"""Score `check`, `compare` and two baselines on the labelled kernels: python -m benchmarks.score"""

import argparse
import fnmatch
import os
import statistics
from collections import defaultdict

import torch

import benchmarks.more_kernels  # noqa: F401
import tensorfuzz
from benchmarks import baselines
from benchmarks.fused_kernels import FUSED
from benchmarks.kernels import KERNELS, OPS, reset_state


def with_check(kernel, seed):
    tensorfuzz.check(
        kernel.fn,
        kernel.reference,
        kernel.signature,
        target="torch",
        dtypes=kernel.dtypes,
        accumulate="float32",
        max_abs=1e4,
        seed=seed,
        corpus=False,
    )


def with_compare(kernel, seed):
    if hasattr(kernel, "build"):
        torch.manual_seed(0)
        return tensorfuzz.compare(*kernel.build(), **kernel.options, seed=seed, corpus=False)
    op = OPS[kernel.op]
    shapes = op.shapes((2, 3), dict(zip(op.core_dims, (16, 24, 32, 40))))[:-1]
    example = tuple(torch.randn(s, generator=torch.Generator().manual_seed(0)) for s in shapes)
    options = {"dtypes": kernel.dtypes, "max_abs": 1e4, "seed": seed, "corpus": False}
    tensorfuzz.compare(kernel.fn, op.native, example, **options)


METHODS = {
    "check": with_check,
    "compare": with_compare,
    "randn": baselines.fixed_shapes,
    "hypothesis": baselines.hand_written,
}


def attempt(method, kernel, seed):
    """The failure, if there is one, and the CPU time of this process and its children."""
    reset_state()
    started, failure = sum(os.times()[:4]), None
    try:
        METHODS[method](kernel, seed)
    except (AssertionError, RuntimeError, ExceptionGroup) as error:  # noqa: F821
        failure = error
    return failure, sum(os.times()[:4]) - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--kernels", default="*", help="a glob, or 'buggy' or 'correct'")
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=METHODS)
    parser.add_argument("--fused", action="store_true", help="those of fused_kernels.py instead")
    args = parser.parse_args()
    args.methods = ["compare"] if args.fused else args.methods
    torch.set_num_threads(1)
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    chosen = [
        kernel
        for kernel in (FUSED if args.fused else KERNELS)
        if fnmatch.fnmatch(kernel.name, args.kernels)
        or args.kernels == ("buggy" if kernel.buggy else "correct")
    ]
    flagged, seconds, passing = defaultdict(set), defaultdict(list), defaultdict(list)
    for kernel in chosen:
        for seed in seeds:
            for method in args.methods:
                failure, used = attempt(method, kernel, seed)
                seconds[method, kernel].append(used)
                if failure is None:
                    passing[method, kernel].append(used)
                    continue
                flagged[method, kernel].add(seed)
                if method in ("check", "compare") and not kernel.buggy:
                    print(f"False alarm on {kernel.name}: {failure}")
        cells = (
            f"{method} {len(flagged[method, kernel]):2}/{len(seeds)} "
            f"{statistics.median(seconds[method, kernel]):5.2f} s"
            for method in args.methods
        )
        print(
            f"{kernel.name:36} {'buggy' if kernel.buggy else 'correct':8}",
            *cells,
            sep="  ",
            flush=True,
        )
    summarise(args.methods, chosen, seeds, flagged, passing)


def summarise(methods, kernels, seeds, flagged, passing):
    buggy = [kernel for kernel in kernels if kernel.buggy]
    correct = [kernel for kernel in kernels if not kernel.buggy]
    for method in methods:
        caught = [sum(seed in flagged[method, kernel] for kernel in buggy) for seed in seeds]
        always = sum(len(flagged[method, kernel]) == len(seeds) for kernel in buggy)
        alarms = sum(len(flagged[method, kernel]) for kernel in correct)
        print(
            f"{method}: caught {min(caught)} to {max(caught)} of {len(buggy)} a seed, {always} on "
            f"every seed; {alarms} false alarms in {len(correct) * len(seeds)} runs"
        )
    # A baseline that raises a false alarm stops early, so only passing runs can be compared.
    ratios = [
        statistics.median(passing["check", kernel])
        / statistics.median(passing["hypothesis", kernel])
        for kernel in correct
        if passing["check", kernel] and passing["hypothesis", kernel]
    ]
    if ratios:
        print(
            f"CPU time of a passing check over the Hypothesis test's, on {len(ratios)} kernels: "
            f"median {statistics.median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}"
        )


if __name__ == "__main__":
    main()
