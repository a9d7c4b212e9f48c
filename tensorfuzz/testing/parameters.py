"""The tensor parameters of a user's function: their names, dtypes and domains."""

from __future__ import annotations

import keyword
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from tensorfuzz.model.case import Tensor
from tensorfuzz.model.errors import UsageError
from tensorfuzz.ops.spec import Slot
from tensorfuzz.testing import structured
from tensorfuzz.testing.call_forms import default_names
from tensorfuzz.testing.inputs import Input
from tensorfuzz_strategies.domains import ANY, Domain, contains, limited
from tensorfuzz_strategies.dtypes import dtype_names
from tensorfuzz_strategies.numerics import (
    DTYPES,
    ROUNDED,
    Array,
    Shape,
    cast,
    dtype_name,
    numpy_dtype,
)
from tensorfuzz_strategies.signatures import Signature
from tensorfuzz_strategies.spelling import unknown_name
from tensorfuzz_strategies.terms import names_in


def _normalised(values: Array) -> Array:
    total = values.sum(-1, keepdims=True) if values.ndim else values
    return np.asarray(values / total)


_DOMAINS = {
    "positive": Domain(min=0, exclude_min=True),
    "nonnegative": Domain(min=0),
    "nonzero": Domain(nonzero=True),
    "probability": Domain(min=0, max=1, exclude_min=True, exclude_max=True),
    # Bounded away from 0, so that no share rounds to 0 in float16.
    "distribution": Domain(min=0.01, max=4, edges=False, transform=_normalised),
}


@dataclass(frozen=True)
class Parameter:
    name: str
    dtype: str | None  # None for the dtype that is being checked
    domain: Domain
    given: Input
    strings: tuple[str, ...] = ()

    @property
    def strategy(self) -> Any:
        return self.given.strategy

    @property
    def gradient(self) -> bool:
        return self.given.gradient and not (self.given.mask or self.strings)

    def slot(self, draw: Any, shape: Shape, dtype: str, sizes: Mapping[str, int]) -> Slot:
        dtype, given = self.dtype or dtype, self.given
        if self.strategy is not None:
            return self.own_slot(draw(self.strategy(shape, numpy_dtype(dtype))), dtype)
        if structured.is_structured(given):
            return Slot(shape, dtype, make=partial(structured.make, given, shape, dtype, sizes))
        if given.below is not None:
            highest = max(structured.limit_of(given, sizes) - 1, 0)
            return Slot(shape, dtype, replace(self.domain, min=0, max=highest))
        return Slot(shape, dtype, self.domain)

    def allows(self, values: Array, sizes: Mapping[str, Any]) -> bool:
        dtype, given = dtype_name(values.dtype), self.given
        if self.dtype not in (None, dtype):
            return False
        if structured.is_structured(given):
            return structured.holds(given, values, dtype, sizes)
        return given.below is None or bool(np.all(values < structured.limit_of(given, sizes)))

    def covers(self, tensor: Tensor, dtypes: Sequence[str], differentiated: bool) -> bool:
        if differentiated and not self.gradient:
            return False
        has_structure = self.given.below is not None or structured.is_structured(self.given)
        if self.strategy is not None or has_structure or self.domain.transform:
            return True
        in_dtypes = self.dtype is not None or tensor.dtype in dtypes
        return in_dtypes and contains(self.domain, tensor.values, tensor.dtype)

    def own_slot(self, drawn: Any, dtype: str) -> Slot:
        """For values from the user's strategy. Floats take the dtype that is being checked."""
        values = np.array(drawn, order="C")
        given = dtype_name(values.dtype)
        if given not in DTYPES:
            raise UsageError(f"The strategy for {self.name} gave {drawn!r}, not an array.")
        dtype = self.dtype or (dtype if given in ROUNDED else given)
        return Slot(values.shape, dtype, values=cast(values, dtype))


def as_input(given: Any) -> Input:
    """For an `Input`, a domain or a strategy."""
    if isinstance(given, Input):
        return given
    is_strategy = isinstance(given, st.SearchStrategy) or callable(given)
    return Input(strategy=given) if is_strategy else Input(domain=given)


def parameter_for(name: str, given: Any, signature: Signature, max_abs: float | None) -> Parameter:
    given = as_input(given)
    if given.strings is not None:
        words = tuple(given.strings) if isinstance(given.strings, list | tuple) else ()
        if not words or not all(isinstance(word, str) for word in words):
            raise UsageError(f"The input {name} needs a list of strings, not {given.strings!r}.")
        return Parameter(name, "int64", ANY, Input(below=len(words)), words)
    domain = ANY if given.domain is None else given.domain
    if isinstance(domain, str) and domain not in _DOMAINS:
        raise UsageError(f"For the input {name}: {unknown_name('domain', domain, _DOMAINS)}")
    domain = _DOMAINS[domain] if isinstance(domain, str) else domain
    if not isinstance(domain, Domain):
        raise UsageError(
            f"The input {name} needs an Input, a domain or a strategy, not {domain!r}."
        )
    _check_structure(name, given, signature)
    usual = "int64" if structured.bounds_of(given) else "bool" if given.mask else None
    try:
        dtype = usual if given.dtype is None else dtype_names([given.dtype])[0]
        return Parameter(name, dtype, limited(domain, max_abs), given)
    except InvalidArgument as error:
        raise UsageError(str(error)) from None


def _check_structure(name: str, given: Input, signature: Signature) -> None:
    for bound in structured.bounds_of(given):
        if isinstance(bound, int) and bound < 1:
            raise UsageError(f"No index of the input {name} is below {bound}.")
        for dim in set(names_in(str(bound).replace(" ", ""))) - signature.rules.keys():
            raise UsageError(f"For the input {name}: {unknown_name('dim', dim, signature.rules)}")
    if given.mask not in (None, *structured.MASKS):
        cause = unknown_name("mask", str(given.mask), structured.MASKS)
        raise UsageError(f"For the input {name}: {cause}")
    if sum(getattr(given, option) is not None for option in (*structured.BOUNDS, "mask")) > 1:
        raise UsageError(f"The input {name} can have only one of below, lengths, offsets and mask.")
    if (given.unique or given.ignore is not None) and given.below is None:
        raise UsageError(f"The input {name} needs below= to go with ignore= or unique=.")


def parameters_of(
    declared: Sequence[Sequence[str]],
    signature: Signature,
    inputs: Mapping[str | int, Any],
    max_abs: float | None,
) -> list[Parameter]:
    """Names come from the first `declared` list that has enough; `inputs` may use any one's."""
    count = len(signature.inputs)
    lists = [names if len(names) >= count else default_names(count) for names in declared]
    names = next((names for names in declared if len(names) >= count), lists[0])[:count]
    positions: dict[str | int, int] = {index: index for index in range(count)}
    for other in reversed(lists):
        positions |= {name: index for index, name in enumerate(other[:count])}
    for key in inputs:
        if key not in positions:
            raise UsageError(unknown_name("input", str(key), map(str, positions)))
    given = {positions[key]: value for key, value in inputs.items()}
    return [
        parameter_for(name, given.get(index, Input()), signature, max_abs)
        for index, name in enumerate(names)
    ]


def check_attribute_name(name: str, parameters: Sequence[Parameter]) -> None:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise UsageError(f"{name!r} cannot be the name of a keyword argument.")
    if name in (parameter.name for parameter in parameters):
        raise UsageError(f"{name!r} is both a tensor in the signature and an attribute.")
