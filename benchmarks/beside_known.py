"""Plant a far larger error inside each known entry's trigger: python -m benchmarks.beside_known

The error is that of PyTorch times 100, or 100 times the value where it gives NaN or an infinity.
It is planted in the verdict, and found if triage, with the curated corpus, reports it as new.
"""

import argparse
import fnmatch
import warnings
from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np

from tensorfuzz.campaign.found import as_found
from tensorfuzz.campaign.job import Job
from tensorfuzz.engine.masks import Mask
from tensorfuzz.engine.plans import Plan, plan_for
from tensorfuzz.engine.replay import replay
from tensorfuzz.engine.search import Search
from tensorfuzz.engine.triage import Triage
from tensorfuzz.engine.triggers import features
from tensorfuzz.engine.upstream import Upstream, curated_entries
from tensorfuzz.model.finding import Mismatch, failure_like
from tensorfuzz.model.manner import GROSS

TIMES = 100
DRAWS = 30


def enlarged(failure):
    seen = failure.evidence
    if not np.isfinite(complex(seen.expected)):
        got = TIMES * (np.nan_to_num(seen.got, posinf=1, neginf=1).item() or 1)
    elif np.isfinite(complex(seen.got)):
        got = seen.expected + TIMES * (seen.got - seen.expected)
    else:
        return replace(
            failure, evidence=replace(seen, got=TIMES * (seen.expected or 1)), symptom=""
        )
    return replace(failure, evidence=replace(seen, got=got), excess=TIMES * failure.excess)


def plant(harness, entry, spares_its_input):
    """Makes the harness see each failure within the entry's trigger as far larger."""
    mask, judged = Mask.of(entry), harness.judged

    def planted(case, failure):
        is_within = failure.manner(case.dtype) and mask.is_triggered(
            failure, features(harness.generator, case, failure)
        )
        return enlarged(failure) if is_within else failure

    def judge(trial, outcome):
        verdict = judged(trial, outcome)
        if not isinstance(verdict, Mismatch) or (spares_its_input and is_its_input(trial.case)):
            return verdict
        first, *others = (planted(trial.case, one) for one in verdict.failures)
        return replace(first, others=tuple(others))

    def is_its_input(case):
        tensors = zip(case.tensors.values(), entry.case.tensors.values())
        return all(a.values is b.values for a, b in tensors)

    harness.judged = judge


def outcome(job, entry, spares_its_input, seed):
    harness = job.harness(entry.op, entry.target, fresh=True)
    if failure_like(replay(harness, entry), entry.mismatch) is None:
        return "passes here"
    plant(harness, entry, spares_its_input)
    job.upstream = Upstream(job.harness)
    triage = Triage(harness, [entry.case.dtype], upstream=job.upstream)
    # What is reported does not hang on how small it gets.
    triage.deadline = 0
    if spares_its_input:
        choices = harness.generator.choices(triage.dtypes)
        Search(harness, choices, triage).run(seed, DRAWS, False)
    else:
        trial = harness.generator.prepare(entry.case)
        plan = Plan("", {}) if entry.case.is_program else plan_for(harness.spec, entry.case)
        triage.settle(plan, trial, harness.run([trial])[0], None)
    found = [as_found(job, one, False, True) for one in triage.findings if one.kind == entry.kind]
    job.harness(entry.op, entry.target, fresh=True)
    if not found:
        return "not reached"
    return "new" if any(one.known is None for one in found) else "hidden"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="torch:*", help="a glob")
    parser.add_argument("--elsewhere", action="store_true", help="spare each entry's own input")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    entries = [
        entry
        for same_op in curated_entries().values()
        for entry in same_op
        if entry.reach
        and fnmatch.fnmatch(str(entry.target), args.target + "*")
        and not (args.elsewhere and entry.case.is_program)
    ]
    counts = {"slight": Counter(), "gross": Counter()}
    with closing(Job({})) as job, np.errstate(all="ignore"):
        for entry in entries:
            result = outcome(job, entry, args.elsewhere, args.seed)
            counts["slight" if entry.reach.error < GROSS else "gross"][result] += 1
            if result != "new":
                print(entry.id, result, flush=True)
    for size, results in counts.items():
        print(f"Known errors that are {size}: {dict(results)}")


if __name__ == "__main__":
    main()
