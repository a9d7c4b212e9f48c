"""Small Triton kernels, each of which needs one repair or one part of the watch."""

import torch
import triton
import triton.language as tl
from triton.language.extra.libdevice import log1p


@triton.jit
def _each(x_ptr, y_ptr, n, half, WAY: tl.constexpr):
    i = tl.arange(0, 64)
    x = tl.load(x_ptr + i, mask=i < n, other=0.0)
    if WAY == "arithmetic":
        y = tl.where(x > 0, -(x + x), x * 4)
    elif WAY == "libdevice":
        y = log1p(tl.abs(x).to(tl.float32))
    elif WAY == "python":
        y = tl.where(x > 0 and not x > 2, min(x, 1.0), max(x, -1.0) * half.to(x.dtype))
    elif WAY == "counter":
        y = x.to(tl.float32)
        for step in range(2):
            y *= step.to(tl.float32) + 1
    elif WAY == "scan":
        y = tl.cumsum(x.to(tl.float32), 0) * 0 + tl.max(tl.where(i < n, x, -float("inf")), 0)
    elif WAY == "either":
        y = tl.load(tl.where(i < n, x_ptr + i, y_ptr))
    elif WAY == "assembly":
        y = tl.inline_asm_elementwise("mov.b32 $0, $1;", "=r,r", [x], tl.float32, True, 1)
    else:
        y = tl.load(x_ptr + (y_ptr.to(tl.int64) - x_ptr.to(tl.int64)) // 4 + i, mask=i < n)
    tl.store(y_ptr + i, y, mask=i < n)


def each(way):
    def kernel(x):
        y = x.new_zeros(x.shape)
        _each[[1]](x.contiguous(), y, len(x), 0.5, way)
        return y

    return kernel


@triton.jit
def _copy(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(y_ptr + i, tl.load(x_ptr + i, mask=i < n), mask=i < n)


def cast_to(dtype):
    def kernel(x):
        y = x.new_empty(x.shape, dtype=dtype)
        _copy[(1,)](x.contiguous(), y, len(x), 64)
        return y

    return kernel


_tuned = triton.autotune([triton.Config({"BLOCK": n}) for n in (64, 8, 128)], key=["n"])(_copy)


def copy_with_a_short_block(x):
    y = torch.zeros_like(x)
    _tuned[(1,)](x, y, len(x))
    return y


@triton.autotune([triton.Config({"BLOCK": n}) for n in (8, 64)], key=[])
@triton.jit
def _picky(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK >= 64)
    _copy(x_ptr, y_ptr, n, BLOCK)


def copy_with_an_unsuited_block(x):
    y = torch.empty_like(x)
    _picky[(1,)](x, y, len(x))
    return y


@triton.jit
def _chained(x_ptr, y_ptr, done_ptr):
    i = tl.program_id(0)
    while tl.atomic_add(done_ptr, 0) < i:
        pass
    tl.store(y_ptr + i, tl.load(x_ptr + i) + tl.load(y_ptr + i - 1, mask=i > 0, other=0.0))
    tl.atomic_add(done_ptr, 1)


def cumsum_in_turns(x):
    y = torch.empty_like(x)
    _chained[(len(x),)](x, y, torch.zeros(1, dtype=torch.int32))
    return y


@triton.jit
def _total(x_ptr, y_ptr, n):
    i = tl.arange(0, 64)
    tl.atomic_add(y_ptr + 0 * i, tl.load(x_ptr + i, mask=i < n), mask=i < n)


def atomic_sum(x):
    y = x.new_zeros(1)
    _total[(1,)](x, y, len(x))
    return y


@triton.jit
def _unmasked(x_ptr, y_ptr, n):
    i = tl.arange(0, 64)
    tl.store(y_ptr + i, tl.load(x_ptr + i), mask=i < n)


def read_a_whole_block(x):
    y = torch.empty_like(x)
    _unmasked[(1,)](x, y, len(x))
    return y
