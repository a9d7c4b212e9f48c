"""Running one candidate through the rounds, and deciding on it."""

from __future__ import annotations

import json
import math
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tensorfuzz.engine.generator import Trial
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.model.finding import Inconclusive, Mismatch, Passed, rank
from tensorfuzz.model.outcome import Died, Outcome, Raised, Returned
from tensorfuzz.model.tally import Tally
from tensorfuzz.testing.coverage import too_little
from tensorfuzz.verifying.reference import Bench, Drawn, Reference
from tensorfuzz.verifying.scaling import Size
from tensorfuzz.verifying.schedule import Round, first_rounds, further_rounds
from tensorfuzz.verifying.setup import BUILD, IMPORT, PAIR, Holder, Setup
from tensorfuzz.verifying.values import OWN, SIGNED
from tensorfuzz.verifying.verdict import FAIL, INCONCLUSIVE, PASS, Verdict

# Without `--time`: the seconds that a slow candidate gets, and the CPU seconds for one small call.
_USUAL_SECONDS, _PATIENCE = 90.0, 30.0
_LEAST_PATIENCE = 5.0
# A call is given this many times as long as the calls before it suggest.
_SPARE = 4
_NEEDS_GPU = re.compile(
    r"CUDA_HOME|nvcc|not compiled with CUDA|No CUDA GPUs|NVIDIA driver|active drivers|libcuda"
    r"|No module named '(cupy|pycuda)'"
)
_NUMERIC = ("value", "gradient")


class _Ended(Exception):
    """The candidate failed outside a judged call."""

    def __init__(self, kind: str, reason: str, details: Sequence[str] = ()) -> None:
        self.kind, self.reason, self.details = kind, reason, list(details)


@dataclass(frozen=True)
class _Failure:
    round: Round
    reference: Reference
    drawn: Drawn
    seed: int
    setup: Setup
    mismatch: Mismatch


@dataclass(frozen=True)
class Terms:
    """What every candidate is examined on."""

    bench: Bench
    sizes: Sequence[Size]
    seed: int
    gradients: bool
    # From a size, a seed and whether constant weights are drawn.
    reference: Callable[[Size, int, bool], Reference]


class Examination:
    """With `seconds`, it goes on for that long. Without, it makes each planned call once."""

    def __init__(self, terms: Terms, candidate: Path, seconds: float | None) -> None:
        self._terms, self._path, self._seconds = terms, candidate.resolve(), seconds
        self._verdict = Verdict(candidate)
        self._started = time.monotonic()
        self._deadline = self._started + (seconds or _USUAL_SECONDS)
        self._patience = _PATIENCE if seconds is None else max(seconds, _LEAST_PATIENCE)
        self._rounds = first_rounds(terms.sizes, terms.seed)
        self._pairing: dict[str, Holder] = {}
        # The least seconds that a call has taken, by the elements of its largest tensor.
        self._timed: dict[int, float] = {}
        self._remarks: Counter[str] = Counter()
        self._varies = False

    def run(self) -> Verdict:
        verdict, runner = self._verdict, self._terms.bench.runner
        try:
            self._examine()
        except _Ended as ended:
            verdict.status, verdict.kind = FAIL, ended.kind
            verdict.reason, verdict.details = ended.reason, ended.details
        finally:
            runner.restart()
        if self._terms.bench.target.device == "cpu" and _NEEDS_GPU.search(verdict.reason):
            verdict.status, verdict.kind, verdict.details = INCONCLUSIVE, None, []
            verdict.reason = f"It needs a GPU, and the target is the CPU. {verdict.reason}"
        verdict.seconds = time.monotonic() - self._started
        return verdict

    def _examine(self) -> None:
        verdict = self._verdict
        first = self._reference(self._rounds[0])
        imported = self._ask(first, IMPORT)
        if not imported.get("has_model"):
            raise _Ended("import", "The file does not define ModelNew.")
        # Odd and unequal dims tell weights apart best.
        paired = self._reference(self._rounds[min(1, len(self._terms.sizes) - 1)])
        pairings, spare = self._pairings(paired)
        attempts = []
        for self._pairing in pairings:
            verdict.tally, verdict.calls, self._remarks = Tally(), Counter(), Counter()
            failure = self._search()
            attempts.append((failure, self._pairing, verdict.tally, verdict.calls))
            if failure is None or failure.mismatch.kind not in _NUMERIC:
                break
        if failure is None:
            self._conclude(first)
        else:
            # The pairing with which it got furthest is the candidate's own.
            furthest = max(attempts, key=lambda attempt: attempt[2].cases)
            failure, self._pairing, verdict.tally, verdict.calls = furthest
            assert failure is not None
            self._explain(failure, spare)
        if imported.get("moved_to_cpu") and verdict.status == PASS:
            verdict.notes.append("It asks for CUDA, and was run on the CPU in its place.")

    def _reference(self, one: Round, redraws: bool = True) -> Reference:
        return self._terms.reference(one.size, one.seed, redraws)

    def _setup(self, reference: Reference, **changes: Any) -> Setup:
        return replace(reference.setup, candidate=str(self._path), pairing=self._pairing, **changes)

    def _pairings(self, reference: Reference) -> tuple[list[dict[str, Holder]], list[str]]:
        if not reference.setup.weights:
            return [{}], []
        found = self._ask(reference, PAIR)
        try:
            pairings = [{n: Holder(*h) for n, h in one.items()} for one in found["pairings"]]
            return pairings or [{}], list(map(str, found["spare"]))
        except (LookupError, TypeError, AttributeError):
            raise _Ended("error", "Its worker gave an answer that cannot be read.") from None

    def _execute(self, harness: Harness, trial: Trial, patience: float) -> Outcome:
        try:
            return harness.runner.run([harness.call(trial)], patience)[0]
        except Exception as error:  # A candidate can write anything to its worker's socket.
            cause = f"{type(error).__name__}: {error}"[:200]
            raise _Ended("crash", f"Its worker gave no usable answer ({cause}).") from None

    def _ask(self, reference: Reference, action: str) -> dict[str, Any]:
        """Has the worker import or build the candidate, and gives its answer."""
        harness = reference.harness()
        trial = reference.errand(harness, self._setup(reference, action=action))
        outcome = self._execute(harness, trial, self._patience)
        doing = "Importing it" if action == IMPORT else "Its constructor"
        details = [] if action == IMPORT else [f"call: {reference.call_text()}"]
        if isinstance(outcome, Died):
            raise _Ended(outcome.kind, f"{doing}: the process {outcome.message}.", details)
        if isinstance(outcome, Raised):
            kind = "import" if action == IMPORT else "error"
            raise _Ended(kind, f"{doing} raised {outcome.exception}: {outcome.message}", details)
        try:
            return dict(json.loads(outcome.outputs[0].values.tobytes()))
        except (LookupError, TypeError, ValueError):
            raise _Ended("error", "Its worker gave an answer that cannot be read.") from None

    def _search(self) -> _Failure | None:
        rounds: Iterable[Round] = self._rounds
        # The two small sizes are run however long they take.
        for number, one in enumerate(rounds):
            if number > 1 and not self._has_time_for(one):
                self._remarks["slow"] += len(one.values)
            elif failure := self._run_round(one, reuses=number == 0):
                return failure
        more = further_rounds(self._terms.sizes, self._terms.seed) if self._seconds else ()
        skipped = 0
        for one in more:
            skipped = 0 if self._has_time_for(one) else skipped + 1
            if skipped >= len(self._terms.sizes):
                break
            if not skipped and (failure := self._run_round(one, reuses=False)):
                return failure
        return None

    def _predicted(self, size: Size) -> float:
        """The seconds for a call, if they grow no faster than its largest tensor."""
        elements = size.measure.largest
        timed = self._timed.items()
        nearest = max(
            (pair for pair in timed if pair[0] <= elements), default=min(timed, default=None)
        )
        return nearest[1] * max(1, elements / max(nearest[0], 1)) if nearest else 0.0

    def _has_time_for(self, one: Round) -> bool:
        return time.monotonic() + len(one.values) * self._predicted(one.size) < self._deadline

    def _run_round(self, one: Round, reuses: bool) -> _Failure | None:
        reference, verdict = self._reference(one), self._verdict
        self._ask(reference, BUILD)
        harness, call = self._harness(reference), reference.call_text()
        calls = [(values, {}) for values in one.values]
        calls += [(SIGNED, {"reuses_tensors": True})] * reuses
        calls += [(values, {"gradients": True}) for values in one.values] * self._terms.gradients
        for number, (values, changes) in enumerate(calls):
            setup, seed = self._setup(reference, **changes), stable_seed(one.seed, number)
            drawn = reference.draw(harness, setup, values, seed)
            self._remarks["undefined"] += drawn.values != values
            judged = self._judged(harness, drawn, one.size)
            verdict.tally.count(judged, drawn.trial.case)
            if _fails(judged):
                assert isinstance(judged, Mismatch)
                return _Failure(one, reference, drawn, seed, setup, judged)
            if isinstance(judged, Passed | Mismatch):
                verdict.calls[call] += 1
                self._remarks["imprecise"] += isinstance(judged, Mismatch)
                outputs = drawn.trial.expectation.outputs if drawn.trial.expectation else ()
                self._varies |= any(np.any(output != 0) for output in outputs)
        return None

    def _harness(self, reference: Reference) -> Harness:
        return reference.harness(self._unpaired(reference, derived=True))

    def _unpaired(self, reference: Reference, derived: bool = False) -> list[str]:
        """The weights that the candidate does not hold; also, if asked, those that it alters."""
        holders = ((w.name, self._pairing.get(w.name)) for w in reference.setup.weights)
        return [n for n, h in holders if h is None or (derived and h.early and not h.late)]

    def _judged(self, harness: Harness, drawn: Drawn, size: Size) -> Any:
        elements, began = size.measure.largest, time.monotonic()
        patience = max(self._patience * max(1, elements / 2**20), _SPARE * self._predicted(size))
        outcome = self._execute(harness, drawn.trial, patience)
        if isinstance(outcome, Returned):
            seconds = time.monotonic() - began
            self._timed[elements] = min(seconds, self._timed.get(elements, math.inf))
        verdict = harness.verdict(drawn.trial, outcome)
        if isinstance(verdict, Mismatch) and verdict.severity == "edge":
            # The problem's own inputs are no edge case, whatever they hold.
            if drawn.values == OWN or verdict.kind not in _NUMERIC:
                return replace(verdict, severity="wrong")
            return Inconclusive("it differs on inputs with huge or tiny values", verdict.checked)
        return verdict

    def _conclude(self, reference: Reference) -> None:
        verdict, tally, remarks = self._verdict, self._verdict.tally, self._remarks
        unjudged = tally.inconclusive + tally.unsupported
        if too_little("", tally.cases, unjudged) or not tally.judged_elements:
            why = (
                "; ".join(reason for reason, _ in unjudged.most_common(2))
                or "no output has elements"
            )
            verdict.reason = f"Only {tally.cases} of {tally.cases + unjudged.total()} cases could be judged: {why}."
        elif self._terms.gradients and not tally.derivatives:
            verdict.reason = "Its outputs are right, but no gradient could be judged."
        else:
            verdict.status = PASS
        notes = {
            "slow": "{} planned cases were not run, for lack of time. --time gives more.",
            "undefined": "{} cases got positive values or the problem's own: Model has no result for others.",
            "imprecise": "{} cases were imprecise, in a way that a textbook formula explains.",
        }
        verdict.notes += [text.format(remarks[key]) for key, text in notes.items() if remarks[key]]
        verdict.notes += reference.notes
        if not reference.training:
            verdict.notes.append("Model is random in training mode, so both models ran in eval().")
        if not self._varies:
            verdict.notes.append("Model's output was 0 in every case.")
        if self._terms.gradients and (names := self._unpaired(reference, derived=True)):
            verdict.notes.append(
                f"No gradient was checked for {', '.join(names[:6])}, which it does not hold as such."
            )

    def _passes(self, failure: _Failure, reference: Reference, values: str, **changes: Any) -> bool:
        """Whether a variant of the failing call passes, as the first call of a new process."""
        self._terms.bench.runner.restart()
        harness, setup = self._harness(reference), self._setup(reference, **changes)
        drawn = reference.draw(harness, setup, values, failure.seed)
        try:
            self._ask(reference, BUILD)
            return isinstance(self._judged(harness, drawn, failure.round.size), Passed)
        except _Ended:
            return False

    def _explain(self, failure: _Failure, spare: Sequence[str]) -> None:
        verdict, reference, mismatch = self._verdict, failure.reference, failure.mismatch
        verdict.status, verdict.kind, verdict.reason = FAIL, mismatch.kind, mismatch.summary
        tensors, call = failure.drawn.trial.case.tensors, reference.call_text()
        ranges = [
            f"{name} from {x.min():.3g} to {x.max():.3g}"
            for name in reference.names[:4]
            if (x := tensors[name].values.real.astype(float)).size
        ]
        verdict.details = [f"call: {call}", f"with {failure.drawn.values}: {', '.join(ranges)}"]
        verdict.details += [other.summary for other in mismatch.others[:2] if _fails(other)]
        if mismatch.kind == "hang":
            verdict.details.append("If it is only slow, --time gives it longer.")
        elif mismatch.kind in _NUMERIC and (cause := self._cause(failure, spare)):
            verdict.details.append(cause)
        elif call not in verdict.calls and verdict.calls:
            verdict.details.append(f"It passes at other sizes, such as {list(verdict.calls)[-1]}.")
        elif call in verdict.calls and failure.drawn.values != OWN and not failure.setup.gradients:
            verdict.details.append("It passes at this size with other values.")

    def _cause(self, failure: _Failure, spare: Sequence[str]) -> str:
        """What a wrong value depends on, if that is earlier calls, the values or the weights."""
        reference, setup = failure.reference, failure.setup
        values = failure.drawn.values.removesuffix(", made positive")
        if time.monotonic() + 3 * self._predicted(failure.round.size) > self._deadline + 10:
            return ""
        if self._passes(failure, reference, values, gradients=setup.gradients):
            return (
                "It passes as the first call of a process, so its result depends on earlier calls."
            )
        if setup.gradients:
            return ""
        constant = [weight.name for weight in setup.weights if weight.constant is not None]
        if constant and self._passes(failure, self._reference(failure.round, False), values):
            missing = [name for name in constant if name not in self._pairing]
            if missing and spare:
                self._verdict.status, self._verdict.kind = INCONCLUSIVE, None
                self._verdict.reason = (
                    f"It is right with the initial weights, but cannot be given other values for "
                    f"{', '.join(missing[:4])}: it holds {', '.join(spare[:4])} instead."
                )
                return "Give those weights the names or the shapes that they have in Model."
            names = ", ".join((missing or constant)[:6])
            return (
                f"It passes with the initial values of {names}, so it ignores or misuses a weight."
            )
        if values != OWN and self._passes(failure, reference, OWN):
            return "It passes at this size with the problem's own values."
        if not self._verdict.calls and (missing := self._unpaired(reference)):
            return f"It holds nothing that matches Model's {', '.join(missing[:6])}."
        return ""


def _fails(verdict: Any) -> bool:
    return isinstance(verdict, Mismatch) and rank(verdict.severity) >= rank("wrong")
