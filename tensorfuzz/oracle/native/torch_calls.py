"""One recorded ATen call, which can be made again in float64."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch

from tensorfuzz.oracle.native.torch_ops import name_of


@cache
def widest(dtype: Any) -> Any:
    if dtype.is_complex:
        return torch.complex128
    return torch.float64 if dtype.is_floating_point else dtype


def tensors_in(value: Any) -> list[Any]:
    if isinstance(value, torch.Tensor):
        return [value]
    is_list = isinstance(value, list | tuple)
    return [item for item in value if isinstance(item, torch.Tensor)] if is_list else []


class _Operand(int):
    """Among an op's arguments: the position of a tensor among the operands of its step."""


def _template(value: Any, operands: list[Any]) -> Any:
    """An argument as a replay passes it. Its tensors are appended to `operands`."""
    if isinstance(value, torch.Tensor):
        operands.append(value)
        return _Operand(len(operands) - 1)
    if isinstance(value, list | tuple):
        return [_template(item, operands) for item in value]
    return torch.device("cpu") if isinstance(value, torch.device) else value


def _filled(value: Any, operands: list[Any], widens: bool) -> Any:
    if (kind := type(value)) is _Operand:
        return operands[value]
    if kind is list:
        return [_filled(item, operands, widens) for item in value]
    return widest(value) if widens and kind is torch.dtype else value


class Call:
    """An op that has no float64 kernel runs in its own dtypes.

    `written` are the positions of the operands that it writes to, and that are then its results.
    """

    def __init__(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any], result: Any) -> None:
        operands: list[Any] = []
        self._op, self._args = op, _template(args, operands)
        self._kwargs = {name: _template(value, operands) for name, value in kwargs.items()}
        self.written = _written(op, self._args, self._kwargs) if _is_mutable(op) else []
        results = self.results(operands, result)
        self._dtypes = [operand.dtype for operand in operands]
        is_new = not (op.is_view or self.written)
        self._layouts = [(y.shape, y.stride(), widest(y.dtype)) for y in results if is_new]
        if _takes_dtype(op) and results[0].is_floating_point():
            self._kwargs["dtype"] = results[0].dtype
        # Most ops take their tensors first, and then arguments that a replay leaves alone.
        rest = self._args[len(operands) :]
        is_plain = all(type(value) is _Operand for value in self._args[: len(operands)])
        is_plain &= not self._kwargs and not any(type(value) is torch.dtype for value in rest)
        self._rest = rest if is_plain else None

    def results(self, operands: list[Any], result: Any) -> list[Any]:
        return [operands[p] for p in self.written] if self.written else tensors_in(result)

    def _apply(self, operands: list[Any], widens: bool) -> list[Any]:
        if self._rest is not None:
            return self.results(operands, self._op(*operands, *self._rest))
        args = [_filled(value, operands, widens) for value in self._args]
        kwargs = {name: _filled(value, operands, widens) for name, value in self._kwargs.items()}
        return self.results(operands, self._op(*args, **kwargs))

    def in_own_dtypes(self, operands: list[Any]) -> list[Any]:
        results = self._apply([x.to(dtype) for x, dtype in zip(operands, self._dtypes)], False)
        written = [operands[position].copy_(y) for position, y in zip(self.written, results)]
        return written or [y.to(widest(y.dtype)) for y in results]

    def as_zeros(self, operands: list[Any]) -> list[Any]:
        return [torch.empty_strided(*sides, dtype=d).zero_() for *sides, d in self._layouts]

    def in_float64(self, operands: list[Any]) -> list[Any]:
        try:
            results = self._apply(operands, True)
        except RuntimeError:
            results = self.in_own_dtypes(operands)
        for position, (shape, strides, dtype) in enumerate(self._layouts):
            # Later views count on the strides that the reference had.
            y = results[position]
            if (y.stride() != strides or y.dtype != dtype) and y.shape == shape:
                results[position] = torch.empty_strided(shape, strides, dtype=dtype).copy_(y)
        return results

    def for_replay(self) -> Any:
        if self._op is torch.ops.aten.view.dtype:
            return self.in_own_dtypes
        is_blank = "empty" in (name := name_of(self._op)) or name == "efficientzerotensor"
        return self.as_zeros if is_blank else self.in_float64


@cache
def _is_mutable(op: Any) -> bool:
    return bool(op._schema.is_mutable)


@cache
def _takes_dtype(op: Any) -> bool:
    return any(a.name == "dtype" and a.kwarg_only for a in op._schema.arguments)


def _written(op: Any, args: list[Any], kwargs: dict[str, Any]) -> list[int]:
    arguments = op._schema.arguments
    given = {argument.name: value for argument, value in zip(arguments, args)} | kwargs
    values = [given.get(a.name) for a in arguments if a.alias_info and a.alias_info.is_write]
    items = (item for value in values for item in (value if type(value) is list else [value]))
    return [int(item) for item in items if type(item) is _Operand]
