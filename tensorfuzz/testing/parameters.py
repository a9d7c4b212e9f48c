"""The tensor parameters of a user's function: their names, dtypes and domains."""

from __future__ import annotations

import inspect
import keyword
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.case import Tensor
from tensorfuzz.model.errors import UsageError
from tensorfuzz.ops.spec import Slot
from tensorfuzz.testing.inputs import Input
from tensorfuzz_strategies.domains import ANY, Domain, contains, limited
from tensorfuzz_strategies.dtypes import dtype_names
from tensorfuzz_strategies.numerics import ALL, INEXACT, Array, Shape, cast, dtype_name, numpy_dtype
from tensorfuzz_strategies.signatures import Signature
from tensorfuzz_strategies.spelling import unknown_name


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
    below: str | int | None
    strategy: Any
    gradient: bool
    strings: tuple[str, ...] = ()

    def limit(self, sizes: Mapping[str, Any]) -> Any:
        return sizes[self.below] if isinstance(self.below, str) else self.below

    def slot(self, draw: st.DrawFn, shape: Shape, dtype: str, sizes: Mapping[str, int]) -> Slot:
        dtype = self.dtype or dtype
        if self.strategy is not None:
            return self.own_slot(draw(self.strategy(shape, numpy_dtype(dtype))), dtype)
        if (limit := self.limit(sizes)) is not None:
            return Slot(shape, dtype, replace(self.domain, min=0, max=max(limit - 1, 0)))
        return Slot(shape, dtype, self.domain)

    def covers(self, tensor: Tensor, dtypes: Sequence[str], differentiated: bool) -> bool:
        if differentiated and not self.gradient:
            return False
        if self.strategy is not None or self.below is not None or self.domain.transform:
            return True
        in_dtypes = self.dtype is not None or tensor.dtype in dtypes
        return in_dtypes and contains(self.domain, tensor.values, tensor.dtype)

    def own_slot(self, drawn: Any, dtype: str) -> Slot:
        """For values from the user's strategy. Floats take the dtype that is being checked."""
        values = np.array(drawn, order="C")
        given = dtype_name(values.dtype)
        if given not in ALL:
            raise UsageError(f"The strategy for {self.name} gave {drawn!r}, not an array.")
        dtype = self.dtype or (dtype if given in INEXACT else given)
        return Slot(values.shape, dtype, values=cast(values, dtype))


def _names(functions: Sequence[Callable[..., Any]], count: int) -> list[str]:
    for function in functions:
        try:
            found = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            continue
        names = [p.name for p in found if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        if len(names) >= count and not isinstance(function, np.ufunc):
            return names[:count]
    return list("xyz"[:count]) if count <= 3 else [f"x{index}" for index in range(count)]


def _parameter(name: str, given: Any, signature: Signature, max_abs: float | None) -> Parameter:
    if not isinstance(given, Input):
        is_strategy = isinstance(given, st.SearchStrategy) or callable(given)
        given = Input(strategy=given) if is_strategy else Input(domain=given)
    if given.strings is not None:
        words = tuple(given.strings) if isinstance(given.strings, list | tuple) else ()
        if not words or not all(isinstance(word, str) for word in words):
            raise UsageError(f"The input {name} needs a list of strings, not {given.strings!r}.")
        return Parameter(name, "int64", ANY, len(words), None, False, words)
    domain = ANY if given.domain is None else given.domain
    if isinstance(domain, str) and domain not in _DOMAINS:
        raise UsageError(f"For the input {name}: {unknown_name('domain', domain, _DOMAINS)}")
    domain = _DOMAINS[domain] if isinstance(domain, str) else domain
    if not isinstance(domain, Domain):
        raise UsageError(
            f"The input {name} needs an Input, a domain or a strategy, not {domain!r}."
        )
    if isinstance(given.below, str) and given.below not in signature.rules:
        raise UsageError(
            f"For the input {name}: {unknown_name('dim', given.below, signature.rules)}"
        )
    if isinstance(given.below, int) and given.below < 1:
        raise UsageError(f"No index of the input {name} is below {given.below}.")
    dtype = given.dtype if given.dtype is not None or given.below is None else "int64"
    dtype = None if dtype is None else dtype_names([dtype])[0]
    return Parameter(
        name, dtype, limited(domain, max_abs), given.below, given.strategy, given.gradient
    )


def parameters_of(
    functions: Sequence[Callable[..., Any]],
    signature: Signature,
    inputs: Mapping[str | int, Any],
    max_abs: float | None,
) -> list[Parameter]:
    """Names come from the first of `functions` that has them; `inputs` may use any one's."""
    count = len(signature.inputs)
    names = _names(functions, count)
    positions: dict[str | int, int] = {index: index for index in range(count)}
    for function in reversed(functions):
        positions |= {name: index for index, name in enumerate(_names([function], count))}
    for key in inputs:
        if key not in positions:
            raise UsageError(unknown_name("input", str(key), map(str, positions)))
    given = {positions[key]: value for key, value in inputs.items()}
    return [
        _parameter(name, given.get(index, Input()), signature, max_abs)
        for index, name in enumerate(names)
    ]


def check_attribute_name(name: str, parameters: Sequence[Parameter]) -> None:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise UsageError(f"{name!r} cannot be the name of a keyword argument.")
    if name in (parameter.name for parameter in parameters):
        raise UsageError(f"{name!r} is both a tensor in the signature and an attribute.")
