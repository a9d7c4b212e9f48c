"""Plant errors in what PyTorch returns, and see how each is graded: python -m benchmarks.planted"""

import argparse
import fnmatch
import math
import warnings
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.plantings import KINDS, SUMS, Sample
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.job import Job
from tensorfuzz.engine.plans import Choices, draw_plans, plans, stable_seed
from tensorfuzz.model.case import Case, Derivative, Tensor, substitute
from tensorfuzz.model.finding import Inconclusive, Mismatch, Passed
from tensorfuzz.model.outcome import Result, Returned
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.spec import Slot
from tensorfuzz.oracle.results import judge_results
from tensorfuzz.strategies import Recipe
from tensorfuzz_strategies.numerics import FLOATING, cast, float_info, widen

# Inputs are normal, times 2 to these powers.
SCALES = (-7, 0, 7, 13)
GRADES = ("wrong", "lowered", "inconclusive", "passed")
# An error counts if it is so many times the framework's own, and so many ULPs.
TIMES_OWN, ULPS = 16, 4
MOST_ELEMENTS = 2000


@dataclass
class Score:
    planted: defaultdict = field(default_factory=lambda: defaultdict(Counter))
    unplanted: Counter = field(default_factory=Counter)
    # Results that were graded `wrong` as PyTorch returned them.
    alarms: list = field(default_factory=list)

    def share_wrong(self, group="all"):
        return self.planted[group]["wrong"] / self.planted[group].total()


def grade(verdict, kind=None):
    if isinstance(verdict, Mismatch):
        severities = {f.severity for f in verdict.failures if kind in (None, f.kind)}
        if severities:
            return "wrong" if "wrong" in severities else "lowered"
        return "inconclusive" if kind in verdict.unjudged else "passed"
    return {Passed: "passed", Inconclusive: "inconclusive"}[type(verdict)]


def draw_arguments(spec, dtype, seed):
    """The op's own arguments, with tensors that are neither empty nor large."""
    for plan in draw_plans(plans(spec, Choices([dtype])), seed, 9)[::-1]:
        sizes = [math.prod(slot.shape) for slot in plan.slots.values()]
        if sizes and min(sizes) > 0 and max(sizes) <= MOST_ELEMENTS:
            return plan
    return None


def normal(slot, exponent, seed):
    """float64 tensors hold float32 numbers, so that the same call can be made in float32."""
    if slot.values is not None:
        return Tensor(slot.values)
    dtype = slot.dtype.replace("float64", "float32")
    domain = replace(slot.prefer or slot.domain, edges=False)
    return Tensor(
        cast(Recipe(exponent=exponent, seed=seed).fill(slot.shape, dtype, domain), slot.dtype)
    )


class Bench:
    """One op on PyTorch."""

    def __init__(self, job, op):
        self.harness = job.harness(op, Target("torch"))
        self.spec, self.generator = self.harness.spec, self.harness.generator

    def trial(self, plan, exponent, seed):
        """The call, with its gradient if it has one."""
        slots = enumerate(plan.slots.items())
        tensors = {path: normal(slot, exponent, seed + k) for k, (path, slot) in slots}
        case = Case.of(self.spec.name, substitute(plan.args, tensors))
        if (trial := self.generator.revise(case)) is None:
            return None
        results = enumerate(zip(trial.expectation.outputs, trial.expectation.dtypes))
        upstream = tuple(
            normal(Slot(output.shape, dtype), 0, seed + 99 + k) if dtype in FLOATING else None
            for k, (output, dtype) in results
        )
        wrt = tuple(self.spec.differentiable_inputs(case))
        derived = replace(case, derivative=Derivative("reverse", wrt, upstream))
        trial = (wrt and any(upstream) and self.generator.revise(derived)) or trial
        return None if self.harness.support.known_gap(trial.case) else trial

    def run(self, case):
        trial = self.generator.revise(case)
        outcome = trial and self.harness.execute([trial])[0]
        return outcome if isinstance(outcome, Returned) else None

    def in_dtype(self, case, dtype):
        def retyped(tensor):
            is_float = tensor is not None and tensor.dtype in FLOATING
            return Tensor(cast(tensor.values, dtype)) if is_float else tensor

        case = case.with_tensors({path: retyped(t) for path, t in case.tensors.items()})
        args = case.args | ({"dtype": dtype} if case.args.get("dtype") else {})
        upstream = tuple(map(retyped, case.upstream))
        derivative = case.derivative and replace(case.derivative, upstream=upstream)
        return Case.of(case.op, args, derivative=derivative)

    def samples(self, case, outcome):
        """The first output and the first gradient, each with PyTorch's own error in it.

        That is measured against PyTorch in float64. For float64 it is float32's, scaled down.
        """
        is_double = case.dtype == "float64"
        other = self.run(self.in_dtype(case, "float32" if is_double else "float64"))
        for kind, part in (("value", "outputs"), ("gradient", "derivatives")):
            results, others = getattr(outcome, part), getattr(other, part, ())
            if not (results and others and results[0] and others[0]):
                continue
            got, again, dtype = widen(results[0].values), widen(others[0].values), results[0].dtype
            if dtype != case.dtype or got.shape != again.shape or not got.size:
                continue
            own = np.abs(got - again).max() * (2.0**-29 if is_double else 1)
            if np.isfinite(own):
                yield Sample(kind, case, got, got if is_double else again, own, self.run)


def counts(sample, planted):
    info = float_info(sample.case.dtype)
    error = np.where(np.isnan(planted), np.inf, np.abs(planted - sample.truth))
    ulp = np.maximum(np.exp2(np.floor(np.log2(np.abs(sample.truth)))) * info.eps, info.tiny)
    return bool((error >= np.maximum(TIMES_OWN * sample.own_error, ULPS * ulp)).any())


def with_result(outcome, kind, result):
    if kind == "value":
        return replace(outcome, outputs=(result, *outcome.outputs[1:]))
    return replace(outcome, derivatives=(result, *outcome.derivatives[1:]))


def score_case(score, bench, trial, exponent, rng, log):
    case = trial.case
    if (outcome := bench.run(case)) is None:
        return
    verdict = judge_results(trial.expectation, case, outcome)
    score.unplanted[grade(verdict)] += 1
    if grade(verdict) == "wrong":
        score.alarms.append((case, verdict))
        return
    for sample in bench.samples(case, outcome):
        for name, plant in KINDS.items():
            if (planted := plant(sample, rng)) is None:
                continue
            planted = widen(cast(planted, case.dtype))
            if not counts(sample, planted):
                continue
            spoiled = with_result(outcome, sample.kind, Result(planted, case.dtype))
            graded = grade(judge_results(trial.expectation, case, spoiled), sample.kind)
            label = f"{name}, in a {sample.kind}"
            for group in ("all", case.dtype, f"scale 2^{exponent}", label):
                score.planted[group][graded] += 1
            if graded != "wrong":
                log(f"{graded}: {case.op} {case.dtype} 2^{exponent} {label}")


def measure(job, ops, seed, share=1.0, log=lambda line: None):
    """Scores a random `share` of the combinations of op, dtype and scale."""
    score = Score()
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for op in ops:
            bench = Bench(job, op)
            for dtype in (dtype for dtype in FLOATING if dtype in bench.spec.dtypes):
                own_seed = stable_seed(seed, op, dtype)
                rng = np.random.default_rng(own_seed)
                scales = [s for s in SCALES if rng.random() < share]
                if not scales:
                    continue
                drawn = [draw_arguments(bench.spec, dtype, own_seed)]
                drawn += [SUMS[op].plan(dtype, n) for n in (300, 2000) if op in SUMS]
                for plan in filter(None, drawn):
                    for exponent in scales:
                        if trial := bench.trial(plan, exponent, own_seed + 1000 * exponent):
                            score_case(score, bench, trial, exponent, rng, log)
    return score


def rounding_ops(pattern="*"):
    """Ops that only move or select values are compared exactly, and would flatter the score."""
    specs = (catalogue()[op] for op in sorted(get_backend("torch").ops))
    return [s.name for s in specs if not s.exact and fnmatch.fnmatch(s.name, pattern)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ops", default="*", help="a glob")
    parser.add_argument("--share", type=float, default=1.0, help="of all ops, dtypes and scales")
    parser.add_argument("--misses", action="store_true", help="list what was not graded wrong")
    args = parser.parse_args()
    log = print if args.misses else len
    with closing(Job({})) as job:
        score = measure(job, rounding_ops(args.ops), args.seed, args.share, log)
    print(f"{'':44}{'errors':>7}", *(f"{name:>13}" for name in GRADES))
    rows = dict(sorted(score.planted.items())) | {"nothing planted": score.unplanted}
    for group, tally in rows.items():
        shares = (f"{tally[name] / tally.total():13.1%}" for name in GRADES)
        print(f"{group:44}{tally.total():7}", *shares)
    for case, verdict in score.alarms:
        print(f"Wrong with nothing planted: {case.op} {case.dtype}: {verdict.summary}")


if __name__ == "__main__":
    main()
