"""Recording the ATen ops of a PyTorch reference, while it runs in its own dtypes."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any
from unittest import mock

import torch
import torch.nn.functional as F
from torch._decomp import decomposition_table
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from tensorfuzz.oracle.native import torch_formulas
from tensorfuzz.oracle.native.tape import Kind, RandomReference, Step, Tape, Unrecordable, cast_kind
from tensorfuzz.oracle.native.torch_calls import Call, tensors_in, widest
from tensorfuzz.oracle.native.torch_ops import is_fused, kind_of, name_of, rows_of
from tensorfuzz_strategies.numerics import ROUNDED, Array, float_info

_STORES = ("index_put", "index_copy", "scatter")
_ATTENTION = F.scaled_dot_product_attention
# Methods that hand a tensor's numbers to code that is not PyTorch.
_EXITS = (torch.Tensor.numpy, torch.Tensor.__array__, torch.Tensor.data_ptr)


def record(
    function: Callable[[list[Any]], Sequence[Any]],
    tensors: list[Any],
    inputs: int,
    derivative: str | None,
) -> Tape:
    recording = _Recording()
    for position, tensor in enumerate(tensors):
        recording.name(tensor, recording.tape.new_value(_dtype(tensor.dtype), position >= inputs))
    # A compiled reference is recorded as the code that it was compiled from.
    is_compiled = "torch._dynamo" in sys.modules
    eager = torch.compiler.set_stance("force_eager") if is_compiled else contextlib.nullcontext()
    with eager, _Functions(recording, derivative), recording:
        results = function(list(tensors))
    recording.tape.results = [None if y is None else recording.number(y) for y in results]
    return recording.tape


@cache
def _dtype(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def _to_array(tensor: Any) -> Array:
    return tensor.resolve_conj().resolve_neg().numpy()


class _Recording(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.tape = Tape(_to_array, torch.from_numpy)
        # By id, with the tensor itself so that no other can take that id.
        self._numbers: dict[int, tuple[int, Any]] = {}
        # The narrowest dtype from which a float has become a Python number.
        self._lent: str | None = None

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Hiding the mode from dynamo would import it, which takes seconds."""
        return False

    def name(self, tensor: Any, number: int) -> None:
        self._numbers[id(tensor)] = number, tensor

    def number(self, tensor: Any) -> int:
        """A tensor that no step has made is a constant, unless it lies in one that has."""
        if id(tensor) not in self._numbers:
            self.name(tensor, self._discovered(tensor))
        return self._numbers[id(tensor)][0]

    def _discovered(self, tensor: Any) -> int:
        dtype, address = _dtype(tensor.dtype), tensor.untyped_storage().data_ptr()
        layout = tensor.shape, tensor.stride()
        for number, other in self._numbers.values() if address else ():
            is_same = other.untyped_storage().data_ptr() == address and other.dtype == tensor.dtype
            if is_same and number not in self.tape.constants:
                offset = tensor.storage_offset()
                view = partial(_as_strided, layout=(*layout, offset))
                return self.tape.add(Step(view, [number], [dtype], Kind.MOVE, owners=[0]))[0]
        values = tensor.detach().to("cpu", widest(tensor.dtype), copy=True)
        return self.tape.constant(_to_array(values), dtype)

    def lend(self, tensor: Any) -> None:
        """Notes that Python has read a tensor's values."""
        self.tape.is_static = False
        if (dtype := _dtype(tensor.dtype)) in ROUNDED:
            self._lent = max(self._lent or dtype, dtype, key=lambda name: float_info(name).eps)

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if _is_random(op):
            raise RandomReference(name_of(op))
        if (formula := _formula(op)) is not None:
            with self:
                if (result := formula(*args, **kwargs)) is not NotImplemented:
                    return result
        operands = [x for value in (*args, *kwargs.values()) for x in tensors_in(value)]
        # Constants are copied before the op can write to them.
        numbers, result = list(map(self.number, operands)), op(*args, **kwargs)
        if _has_dynamic_shape(op):
            masks = [x for x in operands[1:] if x.dtype == torch.bool]
            self.tape.is_static &= name_of(op) == "index" and not masks
        if isinstance(result, int | float | complex) and torch.Tag.data_dependent_output in op.tags:
            self.lend(args[0])
        elif tensors_in(result) or op._schema.is_mutable:
            call = Call(op, args, kwargs, result)
            results = call.results(operands, result)
            step = self._step(op, args, kwargs, numbers, call, [_dtype(y.dtype) for y in results])
            for tensor, number in zip(results, self.tape.add(step)):
                self.name(tensor, number)
        return result

    def _step(
        self, op: Any, args: Any, kwargs: Any, numbers: list[int], call: Call, dtypes: list[str]
    ) -> Step:
        name, kind = name_of(op), kind_of(op, args, kwargs)
        if name in ("to_copy", "copy", "convert_element_type"):
            kind = cast_kind(self.tape.dtypes[numbers[-1]], dtypes[0])
        elif dtypes[0] not in ROUNDED and kind is not Kind.SELECT:
            kind = Kind.WIDEN
        self.tape.overwrites |= kind is Kind.MOVE and name in _STORES
        owners = [0] * len(dtypes) if op.is_view else call.written
        step = Step(call.for_replay(), numbers, dtypes, kind, owners, bool(call.written), name=name)
        if kind is Kind.SUM:
            step.rows = rows_of(op, args)
            step.is_convolution = name == "convolution" and max(args[1].shape[2:]) > 1
        if kind is Kind.SOFTMAX or kind is Kind.LOG_SOFTMAX:
            step.axis = args[1]
        if self._lent and any(isinstance(value, float) for value in args):
            step.borrows = self._lent
        return step


@cache
def _has_dynamic_shape(op: Any) -> bool:
    return torch.Tag.dynamic_output_shape in op.tags


def _as_strided(operands: list[Any], layout: Any) -> list[Any]:
    return [operands[0].as_strided(*layout)]


@cache
def _is_random(op: Any) -> bool:
    return torch.Tag.nondeterministic_seeded in op.tags and "attention" not in name_of(op)


@cache
def _formula(op: Any) -> Callable[..., Any] | None:
    if op.namespace == "prim":
        return None
    if name_of(op) == "scaled_mm":
        return torch_formulas.scaled_product
    if op is torch.ops.prims.var.default:
        return torch_formulas.variance
    # Inside a decomposition, and in inference mode, a composite such as `to` arrives whole.
    if torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), "CompositeImplicitAutograd"):
        return op.decompose
    return decomposition_table.get(op) if is_fused(op) else None


class _Functions(TorchFunctionMode):
    """Sees what is gone by the time that ops are dispatched."""

    def __init__(self, recording: _Recording, derivative: str | None) -> None:
        super().__init__()
        self._recording = recording
        self._attention = partial(torch_formulas.attention, derivative)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is _ATTENTION:
            return self._attention(*args, **kwargs)
        if func is F.multi_head_attention_forward:
            # A mode is off inside a function that it has been shown.
            with mock.patch.object(F, "scaled_dot_product_attention", self._attention):
                return func(*args, **kwargs)
        if func is torch.Tensor.tolist:
            self._recording.lend(args[0])
        elif func in _EXITS and _dtype(args[0].dtype) in ROUNDED:
            raise Unrecordable(f"it calls {func.__name__}()")
        return func(*args, **kwargs)
