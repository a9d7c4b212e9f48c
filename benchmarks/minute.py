"""The share of planted errors that a default minute finds: python -m benchmarks.minute

Each round spoils what PyTorch returns for a few random ops, each in one way, and makes a default
run. An error is found if the run fails on a case that shows it. The cores should be idle.
"""

import argparse
import os
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.campaign.fuzzing import fuzz
from tensorfuzz.campaign.job import Job
from tensorfuzz.campaign.options import Options
from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.outcome import Result, Returned
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz_strategies.numerics import ALL, cast, in_plain_numpy, widen

TARGET = Target("torch")


def _is_strided(case):
    return any(t.layout != "contiguous" and t.values.size > 1 for t in case.tensors.values())


def _has_large_value(case):
    return any((np.abs(widen(t.values) * 1.0) > 100).any() for t in case.tensors.values())


# When an error shows.
CONDITIONS = {
    "always": lambda case: True,
    "in float64": lambda case: case.dtype == "float64",
    "in float16": lambda case: case.dtype == "float16",
    "in bfloat16": lambda case: case.dtype == "bfloat16",
    "for a strided input": _is_strided,
    "past 64 elements": lambda case: any(t.values.size > 64 for t in case.tensors.values()),
    "beside a value over 100": _has_large_value,
}


@dataclass(frozen=True)
class Planted:
    kind: str  # "value" or "gradient"
    condition: str

    @property
    def shows(self) -> Callable:
        return CONDITIONS[self.condition]

    def spoil(self, case, outcome):
        field = "outputs" if self.kind == "value" else "derivatives"
        results = getattr(outcome, field) if isinstance(outcome, Returned) else ()
        if not (results and results[0] and results[0].values.size and self.shows(case)):
            return outcome
        return replace(outcome, **{field: (_last_is_off(results[0]), *results[1:])})


def _last_is_off(result):
    """By a quarter of the mean size, or by 1 for integers."""
    values = np.array(result.values, order="C")
    last = values.reshape(-1)[-1:]
    if values.dtype.kind in "fc":
        sizes = np.abs(widen(values))
        off = widen(last) + (sizes[np.isfinite(sizes)].sum() / values.size / 4 or 1)
        last[:] = in_plain_numpy(cast(off, result.dtype))
    else:
        last ^= values.dtype.type(1)
    return Result(values, result.dtype)


def plant(errors):
    """The jobs of a run are forked, and so have this change too."""
    execute = Harness.execute

    def spoiled(harness, trials, *args):
        outcomes = execute(harness, trials, *args)
        if (error := errors.get(harness.spec.name)) is None:
            return outcomes
        with np.errstate(all="ignore"):
            return [error.spoil(trial.case, one) for trial, one in zip(trials, outcomes)]

    Harness.execute = spoiled


def can_show(job, op, error):
    """Whether PyTorch takes any such call. It must not depend on what a search would find."""
    harness = job.harness(op, TARGET)
    dtypes = list(harness.support.dtypes())
    named = error.condition.removeprefix("in ")
    if named in ALL:
        dtypes = [named] * (named in dtypes)
    elif error.condition != "always" and not harness.generator.usual.slots:
        return False
    if not dtypes or (error.condition == "for a strided input" and not harness.spec.strided):
        return False
    choices = harness.generator.choices(dtypes)
    is_float = any("float" in dtype for dtype in dtypes)
    return error.kind == "value" or (is_float and "reverse" in choices.derivatives)


def chosen_errors(seed, count):
    chooser, errors, job = random.Random(seed), {}, Job({})
    ops = sorted(get_backend("torch").ops.keys() & catalogue().keys())
    for op in chooser.sample(ops, count):
        kinds = [Planted(kind, name) for kind in ("value", "gradient") for name in CONDITIONS]
        chooser.shuffle(kinds)
        errors[op] = next(error for error in kinds if can_show(job, op, error))
    job.close()
    return errors


def is_found(run, op, error):
    findings = (failed.finding for failed in run.failing if failed.finding.op == op)
    return any(f.kind == error.kind and error.shows(f.case) for f in findings)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--errors", type=int, default=20, help="in each round")
    args = parser.parse_args()
    errors, planted, found = {}, Counter(), Counter()
    plant(errors)
    for seed in range(args.first_seed, args.first_seed + args.seeds):
        errors.clear()
        errors |= chosen_errors(seed, args.errors)
        with tempfile.TemporaryDirectory() as folder:
            jobs = min(os.cpu_count(), 2)
            options = Options(("torch",), seed=seed, jobs=jobs, corpus=Path(folder))
            run = fuzz(options, lambda run, failed: None)
        wanted = [key for key, has_derivatives in run.planned.items() if has_derivatives]
        derived = sum(run.tallies[key].derivatives > 0 for key in wanted)
        print(
            f"Seed {seed}: {run.cases:,} cases; {len(run.waiting)} ops had no turn; "
            f"a derivative for {derived} of {len(wanted)}"
        )
        for op, error in errors.items():
            planted.update([error.kind, error.condition, "all"])
            if is_found(run, op, error):
                found.update([error.kind, error.condition, "all"])
            else:
                print(f"  missed: the {error.kind} of {op}, {error.condition}", flush=True)
    for name in (*CONDITIONS, "value", "gradient", "all"):
        print(f"{name:26}{found[name]:4} of {planted[name]}")


if __name__ == "__main__":
    main()
