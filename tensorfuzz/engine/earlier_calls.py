"""Finding the earlier calls that a failure needs, by trying them in a process with no past."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.triggers import symptom_tag
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Finding, Mismatch, failure_like
from tensorfuzz_strategies.numerics import ROUNDED, cast, widen

_NEEDS_STATE = "The last call passes when it is made first, so results depend on earlier calls."
_NOT_ALONE = "It did not fail in a fresh process: it is random, or needs state from elsewhere."


def _fails(harness: Harness, calls: Sequence[Case], wanted: Mismatch) -> Mismatch | None:
    trials = [harness.generator.prepare(case) for case in calls]
    if None in trials:
        return None
    harness.runner.restart()
    verdicts = harness.run([trial for trial in trials if trial is not None], in_sequence=True)
    return failure_like(verdicts[-1], wanted) if len(verdicts) == len(calls) else None


def _sibling(case: Case) -> Case:
    """The same structure with other values, which is what a cache keyed by shape confuses."""
    halved = {
        path: Tensor(cast(widen(tensor.values) / 2 + (tensor.values == 0), tensor.dtype))
        if tensor.dtype in ROUNDED
        else Tensor(np.array(np.flip(tensor.values)))
        for path, tensor in case.tensors.items()
    }
    return case.with_tensors(halved)


def _sequences(shrunk: Case, original: Case, before: list[Case]) -> Iterator[list[Case]]:
    yield [shrunk]
    yield [shrunk, shrunk]
    yield [_sibling(shrunk), shrunk]
    if shrunk is not original:
        yield [original, shrunk]
        yield [original]
    yield [*before, shrunk]
    yield [*before, original]


def with_earlier_calls(
    harness: Harness, finding: Finding, original: Case, before: list[Case]
) -> Finding:
    """The finding with the fewest earlier calls after which it fails in a fresh process.

    `original` is the failing case before shrinking, and `before` is what ran ahead of it.
    """
    for calls in _sequences(finding.case, original, before):
        if (mismatch := _fails(harness, calls, finding.mismatch)) is not None:
            break
    else:
        return replace(finding, notes=(*finding.notes, _NOT_ALONE))
    size = len(calls) // 2 if len(calls) > 2 else 0
    while size:
        for start in reversed(range(0, len(calls) - 1, size)):
            fewer = calls[:start] + calls[min(start + size, len(calls) - 1) :]
            if len(fewer) > 1 and (still := _fails(harness, fewer, finding.mismatch)) is not None:
                calls, mismatch = fewer, still
        size //= 2
    if calls == [finding.case]:
        return finding
    notes = (_NEEDS_STATE,) if len(calls) > 1 else ()
    trigger = (symptom_tag(mismatch),) if len(calls) > 1 else finding.trigger
    return replace(finding, calls=tuple(calls), mismatch=mismatch, notes=notes, trigger=trigger)
