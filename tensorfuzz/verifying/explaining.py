"""Putting a failure in words, with what it depends on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tensorfuzz.model.finding import Mismatch, Passed
from tensorfuzz.verifying.calling import Broken, Caller, fails
from tensorfuzz.verifying.reference import Drawn, Reference
from tensorfuzz.verifying.values import OWN
from tensorfuzz.verifying.verdict import FAIL, INCONCLUSIVE, Verdict

_SHOWN = 4


@dataclass(frozen=True)
class Failure:
    caller: Caller
    reference: Reference
    drawn: Drawn
    gradients: bool
    mismatch: Mismatch

    def passes(self, reference: Reference, values: str) -> bool:
        """Whether a variant of the call passes, as the first call of a new process."""
        self.caller.runner.restart()
        try:
            harness = self.caller.built(reference)
            setup = self.caller.setup(reference, gradients=self.gradients)
            drawn = reference.draw(harness, setup, values, self.drawn.seed)
            return isinstance(self.caller.judged(harness, drawn, reference.size, True), Passed)
        except Broken:
            return False

    @cached_property
    def passes_alone(self) -> bool:
        return self.passes(self.reference, self.drawn.values)


def explain(
    verdict: Verdict, failure: Failure, initial: Callable[[], Reference], spare: Sequence[str]
) -> None:
    """Fills in the verdict. `initial` gives the reference with the weights that it starts with.

    `spare` are the candidate's tensors that stand for no weight.
    """
    reference, mismatch, drawn = failure.reference, failure.mismatch, failure.drawn
    verdict.status, verdict.kind, verdict.reason = FAIL, mismatch.kind, mismatch.summary
    ranges = [
        f"{name} from {x.min():.4g} to {x.max():.4g}"
        for name in reference.names[:_SHOWN]
        if (x := drawn.trial.case.tensors[name].values.real.astype(float)).size
    ]
    verdict.details = [f"call: {reference.call_text}", f"with {drawn.words}: {', '.join(ranges)}"]
    verdict.details += [other.summary for other in mismatch.others[:2] if fails(other)]
    if mismatch.kind == "hang":
        verdict.details.append("If it is only slow, --time gives it longer.")
    elif mismatch.kind == "value" and failure.passes_alone:
        verdict.details.append(
            "It passes as the first call of a process, so it depends on earlier calls or on chance."
        )
    elif not (mismatch.kind == "value" and _blames_weights(verdict, failure, initial, spare)):
        verdict.details += filter(None, [_contrast(verdict, failure)])


def _blames_weights(
    verdict: Verdict, failure: Failure, initial: Callable[[], Reference], spare: Sequence[str]
) -> bool:
    weights, pairing = failure.reference.setup.weights, failure.caller.pairing
    drawn = [weight.name for weight in weights if weight.start is not None]
    if not drawn or not failure.passes(initial(), failure.drawn.values):
        return False
    missing = [name for name in drawn if name not in pairing]
    names = _some(missing or drawn)
    if missing and spare:
        verdict.status, verdict.kind = INCONCLUSIVE, None
        verdict.reason = (
            f"It is right with the initial weights, but cannot be given other values for {names}: "
            f"it holds {_some(spare)} instead. Give them the names or shapes that Model has."
        )
        verdict.details = []
    else:
        verdict.details.append(
            f"It passes with the initial values of {names}, so it ignores or misuses a weight."
        )
    return True


def _contrast(verdict: Verdict, failure: Failure) -> str:
    """The nearest call that passes."""
    reference, values = failure.reference, failure.drawn.values
    is_new = reference.call_text not in verdict.calls
    is_tried = values != OWN and failure.mismatch.kind in ("value", "gradient", "error")
    if is_tried and failure.passes(reference, OWN):
        return "It passes at this size with the problem's own values."
    if is_new and verdict.calls:
        return f"It passes at other sizes, such as {list(verdict.calls)[-1]}."
    missing = [w.name for w in reference.setup.weights if w.name not in failure.caller.pairing]
    if missing and failure.mismatch.kind == "value":
        return f"It holds nothing that matches Model's {_some(missing)}."
    return ""


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_SHOWN]) + f" and {len(names) - _SHOWN} more" * (len(names) > _SHOWN)
