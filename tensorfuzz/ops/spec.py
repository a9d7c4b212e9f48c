"""What an op means, in no framework's terms."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.case import AUXILIARY, DERIVATIVES, Case
from tensorfuzz.model.limit import Limit
from tensorfuzz.model.policy import BUILT_IN, Policy
from tensorfuzz_strategies.domains import ANY, Domain
from tensorfuzz_strategies.numerics import FLOATING, INEXACT, Array, Shape


@dataclass(frozen=True, eq=False)
class Slot:
    """A tensor argument whose values are still to be filled in."""

    shape: Shape
    dtype: str
    # The values that are valid. The shrinker keeps to them too.
    domain: Domain = ANY
    # Where most fills should fall, if the op is defined but dull elsewhere: log below 0.
    prefer: Domain | None = None
    # Exact values, which are then neither filled nor simplified.
    values: Array | None = None
    # Makes values that have a structure, which the spec's `defined` must then vouch for.
    make: Callable[[np.random.Generator], Array] | None = None
    # The call writes to it, so no two of its elements may share memory.
    is_written: bool = False


Args: TypeAlias = dict[str, Any]
# Draws the arguments for one dtype: Slots, lists of Slots, Python scalars and attributes.
Arguments: TypeAlias = Callable[[st.DrawFn, str], Args]
# Sees a case's arguments as attributes, tensors as NumPy arrays.
Predicate: TypeAlias = Callable[[Any], Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class OpSpec:
    name: str
    # Takes the arguments by name, tensors as float64, int64, uint64, complex128 or bool arrays.
    # Returns an array, or a tuple of them. Integer results may overflow; they are wrapped later.
    reference: Callable[..., Any]
    arguments: Arguments
    dtypes: tuple[str, ...] = FLOATING
    # The result's dtype, or a rule of `DtypeRules.result`: "same", "float", "total", "index",
    # "real", "complex". A tuple has one for each output, and a function of the arguments may
    # choose. A `dtype` attribute that is not None overrides a single rule.
    returns: Any = "same"
    # Inputs besides those in AUXILIARY that have no say in the result's dtype.
    auxiliary: tuple[str, ...] = ()
    # Operands that are Python scalars even in the simplest call, as the bounds of clip.
    scalar_operands: tuple[str, ...] = ()
    # Arguments that are usually None, and that older entries do not have. A binding lacks any
    # other value, unless it is `taking` the argument.
    optional: tuple[str, ...] = ()

    # Inputs are not jittered and results must be equal, or within `ulps` if that is set.
    exact: bool = False
    ulps: float | None = None
    # Each output element depends on the matching, broadcast, input elements alone.
    elementwise: bool = False
    # Errors scale with the largest element and not with each: linalg and fft.
    normwise: bool = False
    # Where several results are right: `observe(outputs, **args)` maps them to arrays that are
    # the same for all, such as Q @ R. Repro scripts quote it, so it is a top-level NumPy function.
    observe: Callable[..., tuple[Array, ...]] | None = None
    # Names for what `observe` gives. Each is then a symptom, so that one finding hides no other.
    properties: tuple[str, ...] = ()
    # Where every implementation loses accuracy.
    limits: tuple[Limit, ...] = ()

    differentiable: bool = True
    no_gradient: tuple[str, ...] = ()
    # False where the result has no derivative that frameworks agree on. None is then asked for.
    smooth: Predicate | None = None
    # For derivatives where signs are open: `align(outputs, returned)` takes those of `returned`.
    align: Callable[..., tuple[Any, ...]] | None = None

    # False for arguments with no defined result. They are neither generated nor shrunk to.
    defined: Predicate | None = None
    # Calls that must be refused, by what is wrong with them.
    invalid: Mapping[str, Arguments] = field(default_factory=dict)

    # It keeps state, or takes gradients, between steps of its own, so no graph can hold it.
    eager_only: bool = False
    # How many ordinary calls one call is worth: it gets fewer fills, and more time to answer.
    cost: int = 1
    # Attributes that turn a feature on, each with the value that turns it off. The shrinker tries
    # that value, and a trigger names those that a failure needs.
    switches: Mapping[str, Any] = field(default_factory=dict)
    # String attributes that are no choice among a few, so that no trigger names their value.
    free_text: tuple[str, ...] = ()
    # Smaller calls that slicing cannot reach, since several arguments must change together.
    # It takes the arguments, with an array for each tensor, and gives others like them.
    simpler: Callable[[Args], Iterable[Args]] = lambda args: ()

    policy: Policy = BUILT_IN
    # Raises OracleError if the reference's outputs for a case are not what its author declared.
    verify: Callable[[Case, tuple[Array, ...]], None] | None = None
    # Why the op cannot have drawn these saved arguments, if so. Built-in ops have `ops.sorts`.
    stray: Callable[[Args], str | None] | None = None
    # Sentences on what its author asked for that is never drawn.
    caveats: Callable[[], Iterable[str]] = tuple
    # The kinds of derivative to ask for, and whether inputs may be strided views.
    derivatives: tuple[str, ...] = DERIVATIVES
    strided: bool = True
    # Inputs that the call may change, and UPSTREAM if its backward pass may change that. The
    # final values of `finals` are its last outputs.
    mutates: tuple[str, ...] = ()
    finals: tuple[str, ...] = ()
    # Inputs that are added to hide elements, and so hold infinities as a matter of course.
    masks: tuple[str, ...] = ()
    # For a reference that is no NumPy function: from a contract and a case to its expectation,
    # or to None if the reference refuses the case.
    expect: Callable[[Any, Case], Any] | None = None
    may_be_opaque: bool = True

    def operands(self, case: Case) -> list[str]:
        """The paths of the tensors that hold data."""
        steering = AUXILIARY * self.policy.standard_arguments + self.auxiliary
        return [path for path in case.tensors if path.partition("[")[0] not in steering]

    def derivatives_among(self, offered: Iterable[str]) -> list[str]:
        """The kinds of derivative that can be judged, of those that a mode offers."""
        has_any = self.differentiable and self.returns != "bool"
        return [kind for kind in offered if has_any and kind in self.derivatives]

    def differentiable_inputs(self, case: Case) -> list[str]:
        paths = self.operands(case) if self.policy.standard_arguments else list(case.tensors)
        return [
            path
            for path in (paths if self.differentiable else ())
            if case.tensors[path].dtype in INEXACT
            and path.partition("[")[0] not in self.no_gradient
        ]
