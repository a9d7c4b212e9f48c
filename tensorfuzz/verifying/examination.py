"""Running one candidate through the rounds, and deciding on it."""

from __future__ import annotations

import gc
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.model.finding import Mismatch, Passed
from tensorfuzz.model.tally import Tally
from tensorfuzz.testing.coverage import too_little
from tensorfuzz.verifying.calling import Broken, Caller, fails
from tensorfuzz.verifying.explaining import Failure, explain
from tensorfuzz.verifying.reference import Bench, Reference
from tensorfuzz.verifying.scaling import Size
from tensorfuzz.verifying.schedule import Round, first_rounds, further_rounds
from tensorfuzz.verifying.values import SIGNED
from tensorfuzz.verifying.verdict import FAIL, INCONCLUSIVE, PASS, Verdict

# Without `--time`: the seconds that a slow candidate gets, and the CPU seconds for one small call.
_USUAL_SECONDS, _USUAL_PATIENCE = 90.0, 30.0
_LEAST_PATIENCE = 5.0
_HUGE = 2**18
_NEEDS_GPU = re.compile(
    r"CUDA_HOME|nvcc|not compiled with CUDA|No CUDA GPUs|NVIDIA driver|active drivers|libcuda"
    r"|No module named '(cupy|pycuda)'"
)
_SKIPPED = "{} planned cases were not run, for lack of time. --time gives more."
_UNDEFINED = "{} cases got milder values than planned, as Model had no finite result."
_IMPRECISE = "{} cases were imprecise, in a way that a textbook formula explains."


@dataclass(frozen=True)
class Terms:
    """What every candidate is examined on."""

    bench: Bench
    sizes: Sequence[Size]
    seed: int
    gradients: bool
    # From a size, a seed, and whether the weights that are not random are drawn too.
    reference: Callable[[Size, int, bool], Reference]


class Examination:
    """With `seconds`, it goes on for that long. Without, it makes each planned call once."""

    def __init__(self, terms: Terms, candidate: Path, seconds: float | None) -> None:
        self._terms, self._verdict, self._goes_on = terms, Verdict(candidate), seconds is not None
        patience = _USUAL_PATIENCE if seconds is None else max(seconds, _LEAST_PATIENCE)
        self._caller = Caller(terms.bench.runner, candidate, patience)
        self._started = time.monotonic()
        self._deadline = self._started + (seconds or _USUAL_SECONDS)
        self._planned = first_rounds(terms.sizes, terms.seed)
        # By the text of a note, the cases that it counts.
        self._counts: Counter[str] = Counter()
        self._saw_nonzero = False

    def run(self) -> Verdict:
        verdict = self._verdict
        try:
            self._examine()
        except Broken as broken:
            verdict.status, verdict.kind = FAIL, broken.kind
            verdict.reason, verdict.details = broken.reason, broken.details
        finally:
            self._caller.runner.restart()
        if self._terms.bench.target.device == "cpu" and _NEEDS_GPU.search(verdict.reason):
            verdict.status, verdict.kind, verdict.details = INCONCLUSIVE, None, []
            verdict.reason = f"It needs a GPU, and the target is the CPU. {verdict.reason}"
        elif verdict.kind == "import" and "No module named 'triton'" in verdict.reason:
            verdict.status, verdict.kind = INCONCLUSIVE, None
            verdict.reason = "It needs Triton: pip install 'tensorfuzz[triton]'."
        verdict.seconds = time.monotonic() - self._started
        return verdict

    def _examine(self) -> None:
        verdict, caller = self._verdict, self._caller
        first = self._reference(self._planned[0])
        found = caller.imported(first)
        # Odd and unequal dims tell weights apart best.
        uneven = [one for one in self._planned if one.is_essential][-1]
        pairings, spare = caller.pairings(self._reference(uneven))
        attempts = []
        for caller.pairing in pairings:
            verdict.tally, verdict.calls, self._counts = Tally(), Counter(), Counter()
            if (failure := self._search()) is None:
                return self._conclude(first, found)
            attempts.append((failure, caller.pairing, verdict.tally, verdict.calls))
            # Only a wrong value that repeats can come from weights in the wrong places.
            if failure.mismatch.kind != "value" or failure.passes_alone:
                break
        # The pairing with which it got furthest is the candidate's own.
        failure, caller.pairing, verdict.tally, verdict.calls = max(
            attempts, key=lambda attempt: attempt[2].cases
        )
        size, seed = failure.reference.size, failure.reference.seed
        explain(verdict, failure, lambda: self._terms.reference(size, seed, False), spare)

    def _reference(self, one: Round) -> Reference:
        return self._terms.reference(one.size, one.seed, True)

    def _search(self) -> Failure | None:
        failures = (self._run_round(one, not number) for number, one in enumerate(self._rounds()))
        return next(filter(None, failures), None)

    def _rounds(self) -> Iterator[Round]:
        for one in self._planned:
            if one.is_essential or self._has_time_for(one):
                yield one
            else:
                self._counts[_SKIPPED] += len(one.values) * (1 + self._terms.gradients)
        skipped = 0
        for one in further_rounds(self._terms.sizes, self._terms.seed) if self._goes_on else ():
            if self._has_time_for(one):
                skipped = 0
                yield one
            elif (skipped := skipped + 1) == len(self._terms.sizes):
                return

    def _has_time_for(self, one: Round) -> bool:
        calls = len(one.values) * (1 + self._terms.gradients)
        return time.monotonic() + calls * self._caller.predicted(one.size) < self._deadline

    def _run_round(self, one: Round, is_first: bool) -> Failure | None:
        reference, verdict, caller = self._reference(one), self._verdict, self._caller
        harness = caller.built(reference)
        calls: list[tuple[str, dict[str, bool]]] = [(values, {}) for values in one.values]
        calls += [(SIGNED, {"reuses_tensors": True})] * is_first
        calls += [(values, {"gradients": True}) for values in one.values] * self._terms.gradients
        for number, (values, changes) in enumerate(calls):
            if not one.is_essential and time.monotonic() > self._deadline:
                self._counts[_SKIPPED] += (len(calls) - number) * (one in self._planned)
                break
            if one.size.measure.largest > _HUGE:
                gc.collect()  # The last case's results lie in cycles.
            setup = caller.setup(reference, **changes)
            drawn = reference.draw(harness, setup, values, stable_seed(one.seed, number))
            self._counts[_UNDEFINED] += drawn.words != values
            judged = caller.judged(harness, drawn, one.size, thorough=not number)
            verdict.tally.count(judged, drawn.trial.case)
            if isinstance(judged, Mismatch) and fails(judged):
                return Failure(caller, reference, drawn, setup.gradients, judged)
            if isinstance(judged, Passed | Mismatch) and drawn.trial.expectation:
                verdict.calls[reference.call_text] += 1
                self._counts[_IMPRECISE] += isinstance(judged, Mismatch)
                self._saw_nonzero |= any(np.any(y) for y in drawn.trial.expectation.outputs)
        return None

    def _conclude(self, reference: Reference, found: Mapping[str, Any]) -> None:
        """For a candidate that has not failed. `found` is what its file holds."""
        verdict, tally, caller = self._verdict, self._verdict.tally, self._caller
        unjudged, on_cpu = tally.inconclusive + tally.unsupported, found.get("on_cpu")
        if too_little("", tally.cases, unjudged) or not tally.judged_elements:
            why = "; ".join(reason for reason, _ in unjudged.most_common(2)) or "outputs are empty"
            total = tally.cases + unjudged.total()
            verdict.reason = f"Only {tally.cases} of {total} cases could be judged: {why}."
        elif self._terms.gradients and not tally.derivatives:
            verdict.reason = "Its outputs are right, but no gradient could be judged."
        elif on_cpu and found.get("has_cuda_source"):
            verdict.reason = "It needs a GPU: it is right on the CPU, but its CUDA code never ran."
        else:
            verdict.status = PASS
        left_out = caller.without_gradient(reference) if self._terms.gradients else []
        notes = {
            "Model is random in training mode, so both ran in eval().": not reference.training,
            "Model's output was 0 in every case.": tally.cases and not self._saw_nonzero,
            "It asks for CUDA, and ran on the CPU in its place.": found.get("moved_to_cpu"),
            "None of its Triton kernels ran.": (
                on_cpu and found.get("has_triton") and tally.cases and not caller.ran_triton
            ),
            f"No gradient was checked for {', '.join(left_out)}: it has no such weight.": left_out,
        }
        verdict.notes += [text.format(count) for text, count in self._counts.items() if count]
        verdict.notes += [text for text, holds in notes.items() if holds]
        verdict.notes += [*reference.notes, *caller.remarks]
