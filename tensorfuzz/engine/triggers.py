"""Triggers: what a failure needs, in a closed vocabulary that any case can be tested against."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tensorfuzz.engine.bare_graph import raises_without_the_op
from tensorfuzz.engine.generator import CaseGenerator
from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.case import FUNCTION, Case
from tensorfuzz.model.finding import NON_FINITE, Finding, Mismatch, rank, same_kind
from tensorfuzz.oracle.edges import edge_inputs
from tensorfuzz_strategies import numerics

_NARROW = tuple(dtype for dtype in numerics.INTEGER if numerics.DTYPES[dtype].bits <= 16)
_DTYPE_GROUPS = {
    "floating": numerics.FLOATING,
    "half": numerics.HALF,
    "integer": numerics.INTEGER,
    "unsigned": numerics.UNSIGNED,
    "narrow integer": _NARROW,
    "complex": numerics.COMPLEX,
}
# The group that a failure is filed under when it did not shrink to a more usual dtype.
_FILED_UNDER = {
    "float32": "floating",
    **dict.fromkeys(numerics.HALF, "half"),
    **dict.fromkeys(numerics.SIGNED, "integer"),
    **dict.fromkeys(_NARROW, "narrow integer"),
    **dict.fromkeys(numerics.UNSIGNED, "unsigned"),
    **dict.fromkeys(numerics.COMPLEX, "complex"),
}
_SIZES = (2, *(2**power for power in range(3, 21)))
SYMPTOM = "symptom: "
_TELLING_WORDS = 6
_OUT_OF_RANGE = "scalar out of range"
_UNDEFINED = "an undefined result"
# It holds for every case. In a trigger it says that the mode fails so without the op too.
ANY_OP = "any op"
# It holds for a failure that has been seen not to repeat.
INTERMITTENT = "intermittent"


@dataclass(frozen=True)
class Mask:
    """The part of a finding that says which other failures have the same cause."""

    kind: str
    severity: str
    trigger: tuple[str, ...]

    @classmethod
    def of(cls, finding: Finding) -> Mask:
        return cls(finding.kind, finding.severity, finding.trigger)

    @property
    def symptom(self) -> str:
        tags = (tag.removeprefix(SYMPTOM) for tag in self.trigger if tag.startswith(SYMPTOM))
        return next((tag for tag in tags if tag != "none"), "")

    def covers(self, mismatch: Mismatch, features: set[str]) -> bool:
        no_higher = rank(mismatch.severity) <= rank(self.severity)
        return self.is_like(mismatch) and no_higher and features.issuperset(self.trigger)

    def is_like(self, mismatch: Mismatch) -> bool:
        return same_kind(mismatch.kind, self.kind)


def symptom_tag(mismatch: Mismatch) -> str:
    return SYMPTOM + (mismatch.symptom or "none")


def dtype_tags(dtype: str, essential: bool = False) -> set[str]:
    """A dtype and its groups, or the `essential` one under which a failure in it is filed."""
    if essential:
        return {_FILED_UNDER.get(dtype, dtype)}
    return {dtype} | {group for group, members in _DTYPE_GROUPS.items() if dtype in members}


def _call(case: Case, mismatch: Mismatch) -> set[str]:
    """How the op was called, which every severity keeps."""
    tags = {symptom_tag(mismatch)}
    if case.derivative_kind not in (None, "reverse"):
        tags.add(f"{case.derivative_kind} derivative")
    return tags


def _structure(generator: CaseGenerator, case: Case) -> set[str]:
    tensors = list(case.tensors.values())
    seeds = [tensor for tensor in (*case.upstream, case.out) if tensor is not None]
    tags = {t.layout for t in tensors + seeds if t.view is not None}
    tags |= {"strided"} if tags else set()
    tags |= {f"size >= {size}" for size in _SIZES if case.elements >= size}
    usual = generator.usual
    flags = {
        "empty": any(tensor.values.size == 0 for tensor in tensors),
        "0-d": any(
            not t.shape and p in usual.slots and usual.slots[p].shape
            for p, t in case.tensors.items()
        ),
        "broadcast": generator.spec.elementwise and len({tensor.shape for tensor in tensors}) > 1,
        "Python scalar": bool(generator.scalar_operands(case)),
        _OUT_OF_RANGE: generator.has_scalar_out_of_range(case),
        "constant operand": bool(case.constants),
        "free batch dim": bool(case.free),
        **{f"option {name}={value}": True for name, value in case.options.items()},
        "derivative": case.derivative is not None,
        f"{case.form} form": case.form != FUNCTION,
        f"on {case.device}": case.device != generator.devices()[0],
    }
    for name, value in case.args.items():
        if isinstance(value, str | bool) and name not in (*usual.slots, *generator.spec.free_text):
            flags[f"{name}={value}"] = value != usual.args.get(name, value)
        elif isinstance(value, tuple):
            named = (item for item in value if isinstance(item, str | None))
            flags |= {f"{item} among the {name}": True for item in named}
    for name, off in generator.spec.switches.items():
        flags[f"{name}!={off}"] = case.args.get(name, off) != off
    return tags | {tag for tag, holds in flags.items() if holds}


def _values(generator: CaseGenerator, case: Case) -> set[str]:
    found = [(case.tensors[p].values, case.tensors[p].dtype) for p in generator.spec.operands(case)]
    found += [(np.asarray(value), case.dtype) for value in generator.scalar_operands(case).values()]
    tags = set()
    for values, dtype in found:
        if dtype == "bool":
            continue
        parts = numerics.as_real(numerics.widen(values))
        sizes = np.abs(parts.astype(float))
        if generator.spec.policy.part_of_framework:
            # A framework's bug at infinity is seldom the one that it has on large values.
            sizes = np.where(np.isinf(sizes), 1, sizes)
        flags = {
            "zero": values == 0,
            "negative": parts < 0,
            "large": sizes >= 16,
            "small": (sizes > 0) & (sizes <= 1 / 16),
        }
        if dtype in numerics.INTEGER:
            low, high = numerics.integer_range(dtype)
            flags["integer extreme"] = (parts == high) | (parts == (low or high))
        tags |= {f"has {tag}" for tag, mask in flags.items() if mask.any()}
    return tags


def _edges(case: Case) -> set[str]:
    edges = edge_inputs(case)
    # An overflow or an underflow shows at the very end of the range too.
    edges |= {"tiny"} if "subnormal" in edges else set()
    return {f"has {edge}" for edge in edges}


def _definedness(generator: CaseGenerator, case: Case, mismatch: Mismatch) -> set[str]:
    """Keeps a crash on input with no defined result from masking one on input that has one."""
    is_undefined = mismatch.severity == "crash" and generator.crash_trial(case) is not None
    return {_UNDEFINED} if is_undefined else set()


def contrasts(generator: CaseGenerator, case: Case) -> Iterator[tuple[str, Case]]:
    """Tags that shrinking does not settle, each with the case as it would be without.

    Such a variant may not be a valid call, so only its passing says anything: the tag is needed.
    """
    wrt = tuple(p for p in generator.spec.differentiable_inputs(case) if p not in case.constants)
    if 0 < len(case.wrt) < len(wrt):
        yield "an input that needs no gradient", case.with_derivative(wrt=wrt)
    for name, usual in generator.usual.args.items():
        is_setting = usual is None or type(usual) in (int, float, tuple)
        if (
            is_setting
            and name not in generator.spec.switches
            and case.args.get(name, usual) != usual
        ):
            yield f"{name}!={usual}", case.with_args(case.args | {name: usual})


def features(generator: CaseGenerator, case: Case, mismatch: Mismatch) -> set[str]:
    """Every tag that holds for a failing case."""
    if (signature := generator.signature(case, mismatch, essential=False)) is not None:
        return signature | _call(case, mismatch) | {ANY_OP}
    with np.errstate(all="ignore"):
        tags = _structure(generator, case) | _values(generator, case) | _edges(case)
    tags |= {tag for tag, _ in contrasts(generator, case)} | _definedness(generator, case, mismatch)
    if case.derivative_kind == "reverse_over_forward":
        tags |= {"forward derivative", "second derivative"}
    if mismatch.frequency is not None:
        tags.add(INTERMITTENT)
    return tags | dtype_tags(case.dtype) | {ANY_OP} | _call(case, mismatch)


def trigger_of(
    harness: Harness,
    case: Case,
    mismatch: Mismatch,
    needed: Collection[str] = (),
    other_dtypes: Collection[str] = (),
) -> tuple[str, ...]:
    """The tags that shrinking could not remove from a case, and its `contrasts` that are `needed`.

    The case fails in `other_dtypes` too.
    """
    dtype = _FILED_UNDER.get(case.dtype, case.dtype)
    tags = _call(case, mismatch)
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
        return (INTERMITTENT, symptom_tag(mismatch))
    with np.errstate(all="ignore"):
        edges = _edges(case) - ({"has tiny"} if "subnormal" in edge_inputs(case) else set())
        tags |= _structure(harness.generator, case) | edges
        tags |= _definedness(harness.generator, case, mismatch)
        if not edges and _OUT_OF_RANGE not in tags and "empty" not in tags:
            tags |= _values(harness.generator, case)
    if "has integer extreme" in tags:
        tags -= {"has large", "has small"}
    if tags & {_OUT_OF_RANGE, "has integer extreme", "has huge", "has tiny", "has subnormal"}:
        dtype = next((g for g in ("floating", "integer") if case.dtype in _DTYPE_GROUPS[g]), dtype)
    sizes = [f"size >= {size}" for size in _SIZES if case.elements >= size]
    tags -= set(sizes[:-1] if "empty" not in tags else sizes)
    if "expanded" not in tags:
        # Kernels that ignore strides fail on most layouts, for one reason.
        tags -= {"transposed", "sliced", "padded", "offset", "channels_last"}
    if mismatch.kind == "gradient":
        tags.discard("derivative")
    if raises_without_the_op(harness, case, mismatch):
        staging = {tag for tag in tags if tag.startswith(("constant", "free", "option"))}
        return tuple(sorted({symptom_tag(mismatch), ANY_OP} | staging | edges))
    if set(other_dtypes) <= set(numerics.kind_of(case.dtype)):
        tags.add(dtype)
    return tuple(sorted(tags.union(needed)))


def without_poison(effect: Mismatch) -> list[Mismatch]:
    """What a memory fault's effect may have been filed as, when memory held a number or a NaN."""
    return [effect, replace(effect, symptom=""), replace(effect, symptom=NON_FINITE)]


def is_masked(
    masks: Collection[Mask], generator: CaseGenerator, case: Case, mismatch: Mismatch
) -> bool:
    """True if one of the masks covers this failure of this case."""
    if mismatch.explains and all(
        any(is_masked(masks, generator, case, form) for form in without_poison(effect))
        for effect in mismatch.explains
    ):
        return True
    alike = [mask for mask in masks if mask.is_like(mismatch)]
    # Most masked failures are imprecise ones, whose triggers are quick to test.
    if any(mask.covers(mismatch, _call(case, mismatch)) for mask in alike):
        return True
    present = features(generator, case, mismatch) if alike else set()
    return any(mask.covers(mismatch, present) for mask in alike)
