"""Triggers: what a failure needs, in a closed vocabulary that any case can be tested against."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np

from tensorfuzz.engine.bare_graph import raises_without_the_op
from tensorfuzz.engine.generator import CaseGenerator
from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.case import FUNCTION, Case
from tensorfuzz.model.finding import NON_FINITE, Mismatch
from tensorfuzz.model.tags import Need, Sort, Tag, is_of
from tensorfuzz.oracle.edges import edge_inputs
from tensorfuzz_strategies import numerics

_NARROW = tuple(dtype for dtype in numerics.INTEGER if numerics.DTYPES[dtype].bits <= 16)
_DTYPE_GROUPS = {
    Need.FLOATING: numerics.FLOATING,
    Need.HALF: numerics.HALF,
    Need.INTEGER: numerics.INTEGER,
    Need.UNSIGNED: numerics.UNSIGNED,
    Need.NARROW_INTEGER: _NARROW,
    Need.COMPLEX: numerics.COMPLEX,
}
# The group that a failure is filed under when it did not shrink to a more usual dtype.
_FILED_UNDER = {
    "float32": Need.FLOATING,
    **dict.fromkeys(numerics.HALF, Need.HALF),
    **dict.fromkeys(numerics.SIGNED, Need.INTEGER),
    **dict.fromkeys(_NARROW, Need.NARROW_INTEGER),
    **dict.fromkeys(numerics.UNSIGNED, Need.UNSIGNED),
    **dict.fromkeys(numerics.COMPLEX, Need.COMPLEX),
}
_SIZES = {size: Sort.SIZE(size) for size in (2, *(2**power for power in range(3, 21)))}
_TELLING_WORDS = 6
_LAYOUTS = {Need.TRANSPOSED, Need.SLICED, Need.PADDED, Need.OFFSET, Need.CHANNELS_LAST}
# These depend on the dtype's range, and not on the dtype.
_AT_THE_ENDS = {
    *(Need.SCALAR_OUT_OF_RANGE, Need.INTEGER_EXTREME),
    *(Need.HUGE, Need.TINY, Need.SUBNORMAL),
}


def symptom_tag(mismatch: Mismatch) -> Tag:
    if mismatch.exception:
        return Sort.RAISES(mismatch.exception)
    return Sort.SYMPTOM(mismatch.symptom or "none")


def dtype_tags(dtype: str, essential: bool = False) -> set[Tag]:
    """A dtype and its groups, or the `essential` one under which a failure in it is filed."""
    if essential:
        return {_FILED_UNDER.get(dtype, Sort.DTYPE(dtype))}
    groups = (group for group, members in _DTYPE_GROUPS.items() if dtype in members)
    return {Sort.DTYPE(dtype), *groups}


def edge_tags(case: Case) -> set[Tag]:
    return {Need(f"has {edge}") for edge in edge_inputs(case)}


def option_tags(case: Case) -> set[Tag]:
    return {Sort.OPTION(name, value) for name, value in case.options.items()}


def call_tags(case: Case, mismatch: Mismatch) -> set[Tag]:
    """How the op was called, which every severity keeps."""
    tags = {symptom_tag(mismatch)}
    if case.derivative_kind not in (None, "reverse"):
        tags.add(Sort.DERIVATIVE(case.derivative_kind))
    return tags


def _structure(generator: CaseGenerator, case: Case) -> set[Tag]:
    tensors = list(case.tensors.values())
    seeds = [tensor for tensor in (*case.upstream, case.out) if tensor is not None]
    tags: set[Tag] = {Need(t.layout) for t in tensors + seeds if t.view is not None}
    tags |= {Need.STRIDED} if tags else set()
    tags |= {tag for size, tag in _SIZES.items() if case.elements >= size}
    usual = generator.usual
    flags: dict[Tag, object] = {
        Need.EMPTY: any(tensor.values.size == 0 for tensor in tensors),
        Need.ZERO_DIM: any(
            not t.shape and p in usual.slots and usual.slots[p].shape
            for p, t in case.tensors.items()
        ),
        Need.BROADCAST: generator.spec.elementwise
        and len({tensor.shape for tensor in tensors}) > 1,
        Need.SCALAR: bool(generator.scalar_operands(case)),
        Need.SCALAR_OUT_OF_RANGE: generator.has_scalar_out_of_range(case),
        Need.CONSTANT: bool(case.constants),
        Need.FREE_BATCH: bool(case.free),
        **dict.fromkeys(option_tags(case), True),
        Need.DERIVATIVE: case.derivative is not None,
        Sort.FORM(case.form): case.form != FUNCTION,
        Sort.DEVICE(case.device): case.device != generator.devices()[0],
    }
    for name, value in case.args.items():
        if isinstance(value, str | bool) and name not in (*usual.slots, *generator.spec.free_text):
            flags[Sort.SETTING(name, value)] = value != usual.args.get(name, value)
        elif isinstance(value, tuple):
            named = (item for item in value if isinstance(item, str | None))
            flags |= {Sort.AMONG(item, name): True for item in named}
    for name, off in generator.spec.switches.items():
        flags[Sort.UNUSUAL(name, off)] = case.args.get(name, off) != off
    return tags | {tag for tag, holds in flags.items() if holds}


def _values(generator: CaseGenerator, case: Case) -> set[Tag]:
    found = [(case.tensors[p].values, case.tensors[p].dtype) for p in generator.spec.operands(case)]
    found += [(np.asarray(value), case.dtype) for value in generator.scalar_operands(case).values()]
    tags: set[Tag] = set()
    for values, dtype in found:
        if dtype == "bool":
            continue
        parts = numerics.as_real(numerics.widen(values))
        sizes = np.abs(parts.astype(float))
        if generator.spec.policy.part_of_framework:
            # A framework's bug at infinity is seldom the one that it has on large values.
            sizes = np.where(np.isinf(sizes), 1, sizes)
        flags = {
            Need.ZERO: values == 0,
            Need.NEGATIVE: parts < 0,
            Need.LARGE: sizes >= 16,
            Need.SMALL: (sizes > 0) & (sizes <= 1 / 16),
        }
        if dtype in numerics.INTEGER:
            low, high = numerics.integer_range(dtype)
            flags[Need.INTEGER_EXTREME] = (parts == high) | (parts == (low or high))
        tags |= {tag for tag, mask in flags.items() if mask.any()}
    return tags


def _edges(case: Case) -> set[Tag]:
    edges = edge_tags(case)
    # An overflow or an underflow shows at the very end of the range too.
    return edges | {Need.TINY} if Need.SUBNORMAL in edges else edges


def _definedness(generator: CaseGenerator, case: Case, mismatch: Mismatch) -> set[Tag]:
    """Keeps a crash on input with no defined result from masking one on input that has one."""
    is_undefined = mismatch.severity == "crash" and generator.crash_trial(case) is not None
    return {Need.UNDEFINED} if is_undefined else set()


def contrasts(generator: CaseGenerator, case: Case) -> Iterator[tuple[Tag, Case]]:
    """Tags that shrinking does not settle, each with the case as it would be without.

    Such a variant may not be a valid call, so only its passing says anything: the tag is needed.
    """
    wrt = tuple(p for p in generator.spec.differentiable_inputs(case) if p not in case.constants)
    if 0 < len(case.wrt) < len(wrt):
        yield Need.FROZEN_INPUT, case.with_derivative(wrt=wrt)
    for name, usual in generator.usual.args.items():
        is_setting = usual is None or type(usual) in (int, float, tuple)
        if (
            is_setting
            and name not in generator.spec.switches
            and case.args.get(name, usual) != usual
        ):
            yield Sort.UNUSUAL(name, usual), case.with_args(case.args | {name: usual})


def features(generator: CaseGenerator, case: Case, mismatch: Mismatch) -> set[Tag]:
    """Every tag that holds for a failing case."""
    if (signature := generator.signature(case, mismatch, essential=False)) is not None:
        return signature | call_tags(case, mismatch) | {Need.ANY_OP}
    with np.errstate(all="ignore"):
        tags = _structure(generator, case) | _values(generator, case) | _edges(case)
    tags |= {tag for tag, _ in contrasts(generator, case)} | _definedness(generator, case, mismatch)
    if case.derivative_kind == "reverse_over_forward":
        tags |= {Sort.DERIVATIVE("forward"), Sort.DERIVATIVE("second")}
    if mismatch.frequency is not None:
        tags.add(Need.INTERMITTENT)
    return tags | dtype_tags(case.dtype) | {Need.ANY_OP} | call_tags(case, mismatch)


def trigger_of(
    harness: Harness,
    case: Case,
    mismatch: Mismatch,
    needed: Collection[Tag] = (),
    other_dtypes: Collection[str] = (),
) -> tuple[Tag, ...]:
    """The tags that shrinking could not remove from a case, and its `contrasts` that are `needed`.

    The case fails in `other_dtypes` too.
    """
    (dtype,) = dtype_tags(case.dtype, essential=True)
    tags = call_tags(case, mismatch)
    if (signature := harness.generator.signature(case, mismatch, essential=True)) is not None:
        # An exception with a message of its own says more about its cause than any program does.
        is_telling = mismatch.kind == "error" and len(mismatch.symptom.split()) >= _TELLING_WORDS
        return (symptom_tag(mismatch),) if is_telling else tuple(sorted(tags | signature))
    if mismatch.severity == "imprecise" or case.invalid:
        # The symptom is the cause here, whichever values happen to show it.
        lost = mismatch.symptom.endswith(NON_FINITE)
        return tuple(sorted(tags)) if lost else (symptom_tag(mismatch),)
    if mismatch.frequency is not None and not harness.spec.policy.may_keep_state:
        # Shrinking cannot tell what such a failure needs.
        return (Need.INTERMITTENT, symptom_tag(mismatch))
    with np.errstate(all="ignore"):
        edges = edge_tags(case)
        edges -= {Need.TINY} if Need.SUBNORMAL in edges else set()
        tags |= _structure(harness.generator, case) | edges
        tags |= _definedness(harness.generator, case, mismatch)
        if not edges and Need.SCALAR_OUT_OF_RANGE not in tags and Need.EMPTY not in tags:
            tags |= _values(harness.generator, case)
    if Need.INTEGER_EXTREME in tags:
        tags -= {Need.LARGE, Need.SMALL}
    if tags & _AT_THE_ENDS:
        groups = (Need.FLOATING, Need.INTEGER)
        dtype = next((g for g in groups if case.dtype in _DTYPE_GROUPS[g]), dtype)
    sizes = [tag for size, tag in _SIZES.items() if case.elements >= size]
    tags -= set(sizes[:-1] if Need.EMPTY not in tags else sizes)
    if Need.EXPANDED not in tags:
        # Kernels that ignore strides fail on most layouts, for one reason.
        tags -= _LAYOUTS
    if mismatch.kind == "gradient":
        tags.discard(Need.DERIVATIVE)
    if raises_without_the_op(harness, case, mismatch):
        staging = {
            t for t in tags if t in (Need.CONSTANT, Need.FREE_BATCH) or is_of(t, Sort.OPTION)
        }
        return tuple(sorted({symptom_tag(mismatch), Need.ANY_OP} | staging | edges))
    if set(other_dtypes) <= set(numerics.kind_of(case.dtype)):
        tags.add(dtype)
    return tuple(sorted(tags.union(needed)))
