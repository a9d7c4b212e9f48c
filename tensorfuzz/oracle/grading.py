"""From the elements that failed a comparison to a verdict with a severity."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce
from types import SimpleNamespace

import numpy as np

from tensorfuzz.model.case import substitute
from tensorfuzz.model.finding import NON_FINITE, Checked, Inconclusive, Mismatch, Passed, Verdict
from tensorfuzz.oracle.comparison import Comparison
from tensorfuzz.oracle.edges import edge_inputs
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.oracle.witnesses import RANGE, TEXTBOOK, excuses
from tensorfuzz_strategies.numerics import Array, edge_masks

# Makes the mismatch for a flat index. Says, for a flat index, which outputs go with that element.
Describe = Callable[[int], Mismatch]
Involved = Callable[[int], Array] | None
# A `Limit` judges one element at a time, so after so many it stands for the rest.
_MOST_LIMITS = 8


def graded(
    expectation: Expectation,
    comparison: Comparison,
    others: Iterable[Array],
    describe: Describe,
    involved: Involved,
    ordinary: Array,
) -> Verdict:
    """The verdict on one claim. `others` are its failures under other readings of the inputs."""
    failed, vague, reason = comparison.failed, comparison.vague, "ill-conditioned input"
    for other in others if failed.any() else ():
        if not (failed := failed & other).any():
            break
    verdict: Verdict | None = None
    if failed.any():
        excess = np.where(failed, np.nan_to_num(comparison.error / comparison.bound), 0)
        is_value = describe(int(np.argmax(excess))).kind == "value"
        for excuse, explained in excuses(expectation, comparison, failed, is_value):
            if (
                excuse == RANGE
                and not expectation.spec.policy.part_of_framework
                and explained.any()
            ):
                vague, reason = vague | explained, RANGE
            elif explained.any():
                verdict = _explained(describe(int(np.argmax(excess * explained))), excuse)
            if not (failed := failed & ~explained).any():
                break
        if failed.any():
            verdict = severest(expectation, excess * failed, describe, involved, ordinary)
    doubts = int(np.count_nonzero(vague))
    checked = Checked(vague.size - doubts, doubts)
    if verdict is not None:
        return replace(verdict, checked=checked)
    if 2 * doubts > vague.size:
        is_unknown = 2 * np.count_nonzero(vague & comparison.claim.unknown) > doubts
        return Inconclusive("the reference is not finite" if is_unknown else reason, checked)
    used = np.fmax.reduce(comparison.error / comparison.bound, None, initial=0, where=~vague)
    return Passed(min(float(used), 1.0), checked)


def severest(
    expectation: Expectation, excess: Array, describe: Describe, involved: Involved, ordinary: Array
) -> Mismatch:
    """The gravest of the elements with an `excess`, once limits and edge inputs are considered."""
    case, found = expectation.case, []
    order = np.lexsort((-np.ravel(excess), ~np.broadcast_to(ordinary, excess.shape).ravel()))
    for index in order[np.ravel(excess)[order] > 0][:_MOST_LIMITS]:
        mismatch = describe(int(index))
        inputs = {path: tensor.values for path, tensor in case.tensors.items()}
        if involved is not None:
            chosen = involved(int(index))
            inputs = {path: np.broadcast_to(x, chosen.shape)[chosen] for path, x in inputs.items()}
        view = SimpleNamespace(**vars(case.view) | substitute(case.args, inputs))
        limits = [limit for limit in expectation.spec.limits if limit.excuses(view, mismatch)]
        if not limits:
            is_edge = edge_inputs(case, inputs, expectation.spec.masks)
            return replace(mismatch, severity="edge") if is_edge else mismatch
        found.append(_explained(mismatch, limits[0].reason))
    return found[0]


def at_edges(expectation: Expectation) -> Array:
    """For an elementwise op, the outputs that have an edge value among their inputs."""
    masks = [
        mask
        for path, values in expectation.point.items()
        if expectation.spec.elementwise and values.dtype.kind == "f"
        for mask in edge_masks(values, expectation.case.tensors[path].dtype).values()
    ]
    shape = expectation.outputs[0].shape if masks else ()
    return np.asarray(reduce(np.logical_or, masks, np.zeros(shape, bool)))


def _explained(mismatch: Mismatch, reason: str) -> Mismatch:
    symptom = f"{reason}, {NON_FINITE}" if mismatch.symptom == NON_FINITE else reason
    summary = f"{mismatch.summary} Explained by {reason}."
    # The symptom is part of a finding's id, and that of a plain imprecision is empty.
    symptom = "" if reason == TEXTBOOK else symptom
    return replace(mismatch, severity="imprecise", summary=summary, symptom=symptom)
