"""From a user's description of a function to an op spec."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from tensorfuzz.backends.promotion import DtypeRules
from tensorfuzz.engine.plans import Plan, draw_plans, simplest_plan
from tensorfuzz.model.case import DERIVATIVES, Case, Tensor
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.policy import USER
from tensorfuzz.ops.spec import Args, Arguments, OpSpec, Slot
from tensorfuzz.oracle.expectation import Contract, Expectation
from tensorfuzz.testing.attributes import Attribute
from tensorfuzz.testing.parameters import Parameter, check_attribute_name
from tensorfuzz.testing.references import ArrayReference, TensorReference
from tensorfuzz.testing.sizes import Extent, Sizes
from tensorfuzz_strategies.dtypes import dtype_names
from tensorfuzz_strategies.layouts import CONTIGUOUS
from tensorfuzz_strategies.numerics import DTYPES, FLOATING, Array, Shape, dtype_name
from tensorfuzz_strategies.recipes import Recipe
from tensorfuzz_strategies.signatures import BATCH, Dim, Signature
from tensorfuzz_strategies.validation import check_names

# A vectorised reference takes a tenth of this time, and a loop or a square several times it.
_SLOW_SECONDS = 1e-3


@dataclass(frozen=True, kw_only=True)
class Description:
    """The options that `check`, `compare` and `op` share. docs/check.md explains them."""

    dtypes: Any = ("float32",)
    accumulate: Any = "float32"
    max_abs: float | None = None
    inputs: Mapping[str | int, Any] = field(default_factory=dict)
    dims: Mapping[str, Any] = field(default_factory=dict)
    attributes: Mapping[str, Any] = field(default_factory=dict)
    returns: Any = None
    gradients: bool | Sequence[str] = True
    layouts: bool = True
    ulps: float | None = None
    mutates: Sequence[str | int] = ()
    # For examples: a signature in place of the inferred one, attributes that are no plain data,
    # and whether `max_abs` is to be inferred.
    signature: str = field(default="", repr=False)
    keywords: Mapping[str, Any] = field(default_factory=dict, repr=False)
    keeps_ordinary: bool = field(default=False, repr=False)
    assumes_gradients: bool = field(default=False, repr=False)

    @property
    def dtype_names(self) -> tuple[str, ...]:
        with _as_usage_errors():
            return dtype_names(_listed(self.dtypes))


DESCRIBING = [option.name for option in fields(Description) if option.repr]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


@contextlib.contextmanager
def _as_usage_errors() -> Iterator[None]:
    try:
        yield
    except InvalidArgument as error:
        raise UsageError(str(error)) from None


def parsed_signature(text: str, dims: Mapping[str, Any]) -> Signature:
    if not isinstance(text, str):
        raise UsageError(f"The signature must be text like '(n)->(n)', not {text!r}.")
    with _as_usage_errors():
        return Signature(text, dims)


class UserOp:
    """`mutates` are the names of the parameters that the call may change."""

    def __init__(
        self,
        signature: Signature,
        parameters: Sequence[Parameter],
        description: Description,
        reference: ArrayReference | TensorReference,
        mutates: Sequence[str] = (),
    ) -> None:
        self.signature, self.parameters, self._mutates = signature, parameters, tuple(mutates)
        self._reference, self._description = reference, description
        with _as_usage_errors():
            self._traits = self._read_traits()
        # The fills of a plan, and the shrinker's candidates, ask about the same shapes again.
        self._match = functools.lru_cache(maxsize=64)(self.signature.match)
        self.attributes: dict[str, Attribute] = {}
        for name, value in description.attributes.items():
            check_attribute_name(name, self.parameters)
            self.attributes[name] = Attribute(name, value)
        self.examples: list[Extent] = []
        self._sizes: Sizes | None = None

    def add_example(self, shapes: Sequence[Shape]) -> bool:
        """Has these shapes tried too. False if they do not fit."""
        if (extent := self._extent(shapes)) is not None:
            self.examples.append(extent)
        return extent is not None

    def _extent(self, shapes: Sequence[Shape]) -> Extent | None:
        found: Any = self._match(tuple(shapes))
        if found is None:
            return None
        return Extent(found.get(BATCH, ()), {dim: found[dim] for dim in self.signature.rules})

    def extent_of(self, call: Plan | Case) -> Extent | None:
        return self._extent([call.args[parameter.name].shape for parameter in self.parameters])

    def _read_traits(self) -> dict[str, Any]:
        description, returns = self._description, self._description.returns
        if description.ulps is not None and not description.ulps >= 0:
            raise UsageError(f"ulps={description.ulps!r} must be 0 or more.")
        kinds = description.gradients
        kinds = ["reverse"] * kinds if isinstance(kinds, bool) else _listed(kinds)
        rules = [
            "like_reference" if dtype is None else dtype_names([dtype])[0]
            for dtype in _listed(returns)
        ]
        if self.signature.outputs and len(rules) not in (1, len(self.signature.outputs)):
            raise UsageError(f"returns={returns!r} does not match the outputs of the signature.")
        (accumulate,) = check_names("float dtype", [dtype_name(description.accumulate)], FLOATING)
        return {
            "dtypes": description.dtype_names,
            "policy": replace(
                USER, accumulate=accumulate, rounds_steps=self._reference.rounds_steps
            ),
            "returns": rules[0] if len(rules) == 1 else tuple(rules),
            "exact": description.ulps == 0,
            "ulps": description.ulps,
            "strided": description.layouts,
            "differentiable": bool(kinds),
            "derivatives": check_names("derivative", kinds, DERIVATIVES) if kinds else (),
        }

    def spec(self, name: str) -> OpSpec:
        fixed = [p.name for p in self.parameters if p.dtype is not None]
        return OpSpec(
            name=name,
            arguments=self._arguments,
            defined=self.allows,
            verify=self._verify,
            auxiliary=tuple(fixed if len(fixed) < len(self.parameters) else ()),
            no_gradient=tuple(p.name for p in self.parameters if not p.gradient),
            stray=self._stray,
            caveats=self.caveats,
            mutates=self._mutates,
            masks=tuple(p.name for p in self.parameters if p.given.mask or p.given.fill),
            finals=self._reference.finals,
            **self._reference.spec_fields(),
            **self._traits,
        )

    def caveats(self) -> list[str]:
        return [*self.sizes.caveats(), *self._reference.caveats()]

    @property
    def argument_names(self) -> tuple[list[str], list[str]]:
        """Those of the tensors, and those of the attributes."""
        return [parameter.name for parameter in self.parameters], list(self.attributes)

    @property
    def is_wide(self) -> bool:
        dtypes = [*self._traits["dtypes"], *(p.dtype or "" for p in self.parameters)]
        return any(DTYPES[dtype].bits == 64 for dtype in dtypes if dtype in DTYPES)

    @property
    def sizes(self) -> Sizes:
        if self._sizes is None:
            # The first draw times the reference, since that takes attributes.
            simplest_plan(self.spec(""), self._traits["dtypes"][0])
        assert self._sizes is not None
        return self._sizes

    @property
    def named_dtypes(self) -> set[str]:
        """Those that were asked for by their own name, and not as members of a group."""
        groups = (dtype_names([kind]) for kind in _listed(self._description.dtypes))
        return {group[0] for group in groups if len(group) == 1}

    @property
    def names_derivatives(self) -> bool:
        return not isinstance(self._description.gradients, bool)

    def dims_of(self, case: Case) -> Mapping[str, Any]:
        return self._match(tuple(case.tensors[p.name].shape for p in self.parameters)) or {}

    def _stray(self, args: Args) -> str | None:
        tensors, attributes = self.argument_names
        given = [name for name, value in args.items() if isinstance(value, Tensor)]
        if list(args) != tensors + attributes or given != tensors:
            return f"it takes the tensors {tensors} and the attributes {attributes}"
        try:
            causes = [self.attributes[name].stray(args[name]) for name in attributes]
        except TypeError:
            return "an attribute is not plain data"
        return next(filter(None, causes), None)

    def covers(self, case: Case) -> bool:
        """Whether a saved case is one that this description could have drawn."""
        if self._stray(case.args) or case.derivative_kind not in (
            None,
            *self._traits["derivatives"],
        ):
            return False
        strided = any(t.layout != CONTIGUOUS for t in (*case.tensors.values(), *case.upstream) if t)
        if not self.allows(case.view) or (strided and not self._description.layouts):
            return False
        return all(
            p.covers(case.tensors[p.name], self._traits["dtypes"], p.name in case.wrt)
            for p in self.parameters
        )

    def _draw_attributes(self, draw: st.DrawFn) -> Args:
        return {name: attribute.draw(draw) for name, attribute in self.attributes.items()}

    def pinned(self, dims: Mapping[str, int], attributes: Args) -> Arguments:
        """Draws arguments that have these sizes and these attributes."""
        shapes = self.sizes.with_rules(dims)
        return lambda draw, dtype: self._arguments(draw, dtype, shapes) | attributes

    def at(self, extents: Sequence[Extent], attributes: Args | None = None) -> Arguments:
        """Draws arguments that have one of these extents."""
        shapes = st.sampled_from([((), *extent) for extent in extents])
        return lambda draw, dtype: self._arguments(draw, dtype, shapes) | (attributes or {})

    def plan_at(self, extent: Extent, dtype: str, attributes: Args | None = None) -> Plan:
        arguments = self.at([extent], attributes)
        return draw_plans(st.composite(lambda draw: Plan(dtype, arguments(draw, dtype)))(), 0, 1)[0]

    def plain_case(self) -> Case:
        """A small call with ordinary values, whose dims differ where they may."""
        rules = self.signature.rules.items()
        sizes = {d: r.nearest(4 + 2 * i) for i, (d, r) in enumerate(rules) if isinstance(r, Dim)}
        extent = Extent((3,) * self.signature.batched, self.signature.smallest | sizes)
        plan = self.plan_at(extent, self._traits["dtypes"][0])
        tensors = {p: Tensor(_plain_values(s, i)) for i, (p, s) in enumerate(plan.slots.items())}
        return Case.of("", plan.args | tensors)

    def try_reference(self) -> None:
        """Raises OracleError if it fails on a plain call."""
        Expectation(Contract(self.spec(""), DtypeRules()), self.plain_case())

    def _arguments(
        self, draw: st.DrawFn, dtype: str, shapes: st.SearchStrategy[Any] | None = None
    ) -> Args:
        attributes = self._draw_attributes(draw)
        if self._sizes is None and shapes is None:
            self._sizes = Sizes(self.signature, functools.partial(self._is_slow, attributes))
        _, batch, sizes = draw(self.sizes.shapes if shapes is None else shapes)
        slots: dict[str, Slot] = {}
        for parameter, dims in zip(self.parameters, self.signature.inputs):
            if isinstance(parameter.strategy, st.SearchStrategy):
                # Arrays that come with shapes of their own decide the dims that they have.
                slot = slots[parameter.name] = parameter.own_slot(draw(parameter.strategy), dtype)
                found: Any = self.signature.read(dims, slot.shape) or {}
                batch, sizes = found.pop(BATCH, batch), sizes | found
        for parameter, dims in zip(self.parameters, self.signature.inputs):
            if parameter.name not in slots:
                shape = self.signature.shape(dims, batch, sizes)
                slots[parameter.name] = parameter.slot(draw, shape, dtype, sizes)
        slots |= {n: replace(slots[n], is_written=True) for n in self._mutates if n in slots}
        ordered = {parameter.name: slots[parameter.name] for parameter in self.parameters}
        own = any(slot.values is not None for slot in slots.values())
        if own and self.signature.match([slot.shape for slot in ordered.values()]) is None:
            given = ", ".join(f"{name} {slot.shape}" for name, slot in ordered.items())
            raise UsageError(f"A strategy broke the signature {self.signature.text!r}: {given}.")
        return ordered | attributes

    def _is_slow(self, attributes: Args, batch: tuple[int, ...], sizes: dict[str, int]) -> bool:
        sizes = self.signature.smallest | sizes
        tensors = {}
        for parameter, dims in zip(self.parameters, self.signature.inputs):
            shape, dtype = self.signature.shape(dims, batch, sizes), self._traits["dtypes"][0]
            plain = replace(parameter, given=replace(parameter.given, strategy=None))
            tensors[parameter.name] = Tensor(_plain_values(plain.slot(None, shape, dtype, sizes)))
        case = Case.of("", tensors | attributes)
        for _ in range(4):
            started = time.thread_time()
            try:
                self._reference.run(case)
            except Exception:
                return True  # A drawn case will show the error, with its inputs.
            if time.thread_time() - started < _SLOW_SECONDS:
                return False
        return True

    def allows(self, view: Any) -> bool:
        """Whether arguments, from the shrinker or from the corpus, fit the description."""
        arrays: list[Any] = [getattr(view, parameter.name, None) for parameter in self.parameters]
        if not all(isinstance(array, np.ndarray) for array in arrays):
            return False
        sizes = self._match(tuple(np.shape(array) for array in arrays))
        return sizes is not None and all(
            parameter.allows(array, sizes) for parameter, array in zip(self.parameters, arrays)
        )

    def _verify(self, case: Case, outputs: tuple[Array, ...]) -> None:
        inputs = tuple(case.tensors[parameter.name].shape for parameter in self.parameters)
        reference, declared = self._reference, self.signature.outputs
        # A function that returns nothing may declare the inputs that it writes as its outputs.
        returned = outputs[: len(outputs) - len(reference.finals)] or (outputs if declared else ())
        shapes = tuple(output.shape for output in returned)
        if (declared or reference.is_declared) and self._match(inputs, shapes) is None:
            given = ", ".join(str(list(shape)) for shape in shapes)
            raise OracleError(f"returned {given}, which does not fit {self.signature.text!r}", case)
        reference.check_dtypes(case, outputs)


def _plain_values(slot: Slot, seed: int = 0) -> Array:
    if slot.make is not None:
        return slot.make(np.random.default_rng(seed))
    if slot.values is not None:
        return slot.values
    return Recipe(seed=seed).fill(slot.shape, slot.dtype, slot.domain)
