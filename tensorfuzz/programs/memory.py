"""Where a program's tensors lie, and what a write to one does to the others."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tensorfuzz.ops.formulas import untraced
from tensorfuzz_strategies.numerics import Array, Shape, cast, numpy_dtype, widen


@dataclass(eq=False)
class Storage:
    """A block of memory. Its flags say how things stand after the latest statement."""

    dtype: str
    size: int
    # The tensors that gave it its first values, and then their views.
    variables: list[Variable] = field(default_factory=list)
    owners: int = 1
    is_input: bool = False
    # A graph knows its first values as it is built.
    is_constant: bool = False
    is_written: bool = False
    # The places of its tensors are their true offsets, as opposed to labels.
    is_row_major: bool = False
    # Every right implementation gives these very numbers.
    is_exact: bool = True
    # The framework leaves open whether it is another storage. Neither may then be written.
    is_open: bool = False
    is_frozen: bool = False


@dataclass(frozen=True, eq=False)
class Variable:
    """A named tensor. `places` has its shape, and says where in the storage each element lies."""

    name: str
    dtype: str
    storage: Storage
    places: Array

    @property
    def shape(self) -> Shape:
        return self.places.shape

    @property
    def is_contiguous(self) -> bool:
        return self.storage.is_row_major and bool((np.diff(self.places.ravel()) == 1).all())

    @property
    def overlaps_itself(self) -> bool:
        return bool(np.bincount(self.places.ravel()).max(initial=0) > 1)


def _as(values: Any, source: str, dtype: str) -> Any:
    """The same bits as another dtype."""
    if source == dtype:
        return values
    return widen(cast(untraced(values), source).view(numpy_dtype(dtype)))


def contents(storage: Storage, values: dict[str, Any]) -> Any:
    """The storage as one vector, from the `values` of the tensors by name."""
    owners = storage.variables[: storage.owners]
    flat = np.zeros_like(values[owners[0].name], shape=storage.size)
    for owner in owners:
        flat[owner.places] = values[owner.name]
    return flat


def write(target: Variable, new: Any, values: dict[str, Any]) -> None:
    """Changes `values` for the target, and for every tensor so far that shares its memory."""
    storage = target.storage
    flat = contents(storage, values)
    flat[target.places] = _as(new, target.dtype, storage.dtype)
    for variable in storage.variables:
        if variable.name in values:
            seen = flat[variable.places.ravel()].reshape(variable.shape)
            values[variable.name] = _as(seen, storage.dtype, variable.dtype)
