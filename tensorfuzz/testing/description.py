"""From a user's description of a function to an op spec."""

from __future__ import annotations

import functools
import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from tensorfuzz.engine.plans import simplest_plan
from tensorfuzz.model.case import DERIVATIVES, Case, Tensor
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.policy import USER
from tensorfuzz.model.user_code import as_outputs
from tensorfuzz.ops.spec import Args, Arguments, OpSpec, Slot
from tensorfuzz.testing.attributes import Attribute
from tensorfuzz.testing.parameters import check_attribute_name, parameters_of
from tensorfuzz.testing.sizes import Sizes
from tensorfuzz_strategies.dtypes import dtype_names
from tensorfuzz_strategies.layouts import CONTIGUOUS
from tensorfuzz_strategies.numerics import DTYPES, FLOATING, Array, dtype_name, widen
from tensorfuzz_strategies.recipes import Recipe
from tensorfuzz_strategies.signatures import BATCH, Signature
from tensorfuzz_strategies.validation import check_names

# A vectorised reference takes a tenth of this time, and a loop or a square several times it.
_SLOW_SECONDS = 1e-3


@dataclass(frozen=True, kw_only=True)
class Description:
    """The options that `check` and `op` share. docs/check.md explains them."""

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


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


class UserOp:
    def __init__(
        self,
        fn: Callable[..., Any],
        reference: Callable[..., Any],
        signature: str,
        description: Description,
    ) -> None:
        for role, function in (("function under test", fn), ("reference", reference)):
            if not callable(function):
                raise UsageError(f"The {role} must be callable, not {function!r}.")
        if not isinstance(signature, str):
            raise UsageError(f"The signature must be text like '(n)->(n)', not {signature!r}.")
        self._reference, self._description = reference, description
        try:
            self.signature = Signature(signature, description.dims)
            self.parameters = parameters_of(
                [reference, fn], self.signature, description.inputs, description.max_abs
            )
            self._traits = self._read_traits()
        except InvalidArgument as error:
            raise UsageError(str(error)) from None
        # The fills of a plan, and the shrinker's candidates, ask about the same shapes again.
        self._match = functools.lru_cache(maxsize=64)(self.signature.match)
        self.attributes: dict[str, Attribute] = {}
        for name, value in description.attributes.items():
            check_attribute_name(name, self.parameters)
            self.attributes[name] = Attribute(name, value)
        self._check_arity(fn)
        self._sizes: Sizes | None = None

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
        if len(rules) not in (1, len(self.signature.outputs)):
            raise UsageError(f"returns={returns!r} does not match the outputs of the signature.")
        (accumulate,) = check_names("float dtype", [dtype_name(description.accumulate)], FLOATING)
        return {
            "dtypes": dtype_names(_listed(description.dtypes)),
            "policy": replace(USER, accumulate=accumulate),
            "returns": rules[0] if len(rules) == 1 else tuple(rules),
            "exact": description.ulps == 0,
            "ulps": description.ulps,
            "strided": description.layouts,
            "differentiable": bool(kinds),
            "derivatives": check_names("derivative", kinds, DERIVATIVES) if kinds else (),
        }

    def _check_arity(self, fn: Callable[..., Any]) -> None:
        tensors, attributes = [None] * len(self.parameters), dict.fromkeys(self.attributes)
        for role, function in (("reference", self._reference), ("function under test", fn)):
            try:
                accepted = inspect.signature(function)
            except (TypeError, ValueError):
                continue
            try:
                accepted.bind(*tensors, **attributes)
            except TypeError as error:
                raise UsageError(
                    f"The {role} does not take the {len(tensors)} inputs of the signature "
                    f"{self.signature.text!r}{' and the attributes' * bool(attributes)}: {error}."
                ) from None

    def spec(self, name: str) -> OpSpec:
        fixed = [p.name for p in self.parameters if p.dtype is not None]
        return OpSpec(
            name=name,
            reference=self._evaluate,
            arguments=self._arguments,
            defined=self.allows,
            verify=self._verify,
            auxiliary=tuple(fixed if len(fixed) < len(self.parameters) else ()),
            no_gradient=tuple(p.name for p in self.parameters if not p.gradient),
            stray=self._stray,
            caveats=lambda: self.sizes.caveats(),
            **self._traits,
        )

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

    def _evaluate(self, /, **args: Any) -> tuple[Any, ...]:
        # Copies, since a reference is free to work in place.
        tensors = [args.pop(parameter.name).copy() for parameter in self.parameters]
        return as_outputs(self._reference(*tensors, **args))

    def _draw_attributes(self, draw: st.DrawFn) -> Args:
        return {name: attribute.draw(draw) for name, attribute in self.attributes.items()}

    def pinned(self, dims: Mapping[str, int], attributes: Args) -> Arguments:
        """Draws arguments that have these sizes and these attributes."""
        shapes = self.sizes.with_rules(dims)
        return lambda draw, dtype: self._arguments(draw, dtype, shapes) | attributes

    def _arguments(
        self, draw: st.DrawFn, dtype: str, shapes: st.SearchStrategy[Any] | None = None
    ) -> Args:
        attributes = self._draw_attributes(draw)
        if self._sizes is None:
            self._sizes = Sizes(self.signature, functools.partial(self._is_slow, attributes))
        _, batch, sizes = draw(self._sizes.shapes if shapes is None else shapes)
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
        ordered = {parameter.name: slots[parameter.name] for parameter in self.parameters}
        own = any(slot.values is not None for slot in slots.values())
        if own and self.signature.match([slot.shape for slot in ordered.values()]) is None:
            given = ", ".join(f"{name} {slot.shape}" for name, slot in ordered.items())
            raise UsageError(f"A strategy broke the signature {self.signature.text!r}: {given}.")
        return ordered | attributes

    def _is_slow(self, attributes: Args, batch: tuple[int, ...], sizes: dict[str, int]) -> bool:
        sizes = self.signature.smallest | sizes
        args = dict(attributes)
        for parameter, dims in zip(self.parameters, self.signature.inputs):
            shape, dtype = self.signature.shape(dims, batch, sizes), parameter.dtype or "float64"
            values = Recipe().fill(shape, dtype, parameter.domain)
            args[parameter.name] = widen(values * 0 if parameter.below else values)
        for _ in range(4):
            started = time.thread_time()
            try:
                with np.errstate(all="ignore"):
                    self._evaluate(**args)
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
            parameter.dtype in (None, dtype_name(np.asarray(array).dtype))
            and (parameter.below is None or bool(np.all(array < parameter.limit(sizes))))
            for parameter, array in zip(self.parameters, arrays)
        )

    def _verify(self, case: Case, outputs: tuple[Array, ...]) -> None:
        inputs = tuple(case.tensors[parameter.name].shape for parameter in self.parameters)
        shapes = tuple(output.shape for output in outputs)
        if self._match(inputs, shapes) is None:
            given = ", ".join(str(list(shape)) for shape in shapes)
            raise OracleError(f"returned {given}, which does not fit {self.signature.text!r}", case)
        for output in outputs:
            if output.dtype.kind not in "biu" and output.dtype not in (np.float64, np.complex128):
                problem = f"returned {output.dtype}; it is given float64 and must keep to that"
                raise OracleError(problem, case)
