"""Triton kernels with PyTorch references. The labels are model-labelled.

`VARIANT` picks a way to write a kernel, or a fault to plant in it. `compare` gets the options that
a kernel is listed with, and `gradients=False` if it has no backward pass.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from triton.language.extra import libdevice

BF16, FP16, FP32 = torch.bfloat16, torch.float16, torch.float32


@dataclass(frozen=True)
class Kernel:
    name: str
    fn: Callable
    reference: Callable
    shapes: tuple
    dtype: torch.dtype
    # For a faulty kernel: words that its failure must hold, on the interpreter.
    words: str | None
    options: dict = field(default_factory=dict)

    @property
    def buggy(self):
        return self.words is not None

    @property
    def needs_interpreter(self):
        """A GPU gives no sign of a read that is thrown away, and seldom of a race."""
        return any(word in self.name for word in ("discarded", "race", "int32"))


KERNELS: list[Kernel] = []


def family(reference, shapes, dtype, right, faulty, **options):
    def register(fn):
        for variant, words in {**dict.fromkeys(right), **faulty}.items():
            own = {"gradients": False, **options}
            own |= {"fail_on": "edge"} if variant.startswith("int") else {}
            name = f"{fn.__name__}/{variant}"
            KERNELS.append(Kernel(name, partial(fn, variant), reference, shapes, dtype, words, own))
        return fn

    return register


def rows_of(x):
    rows = x.reshape(x.shape[:-1].numel(), x.shape[-1])
    return rows if rows.stride(1) == 1 else rows.contiguous()


@triton.jit
def _add(x_ptr, y_ptr, out_ptr, n, VARIANT: tl.constexpr, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask=offsets <= n if VARIANT == "discarded_read" else mask)
    y = tl.load(y_ptr + offsets, mask=mask)
    tl.store(out_ptr + offsets, x + y, mask=offsets <= n if VARIANT == "store_mask" else mask)


@family(
    torch.add,
    [(300,), (300,)],
    BF16,
    ["plain"],
    {
        "discarded_read": "read 1 element past the end of x_ptr",
        "store_mask": "wrote 1 element past the end of out_ptr",
        "short_grid": "was never written",
    },
)
def add(variant, x, y):
    x, y = (t.contiguous() for t in torch.broadcast_tensors(x, y))
    out, n = torch.empty_like(x), x.numel()
    blocks = max(1, n // 256) if variant == "short_grid" else triton.cdiv(n, 256)
    _add[(blocks,)](x, y, out, n, variant, 256)
    return out


@triton.jit
def _softmax(x_ptr, y_ptr, stride, n, VARIANT: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    if VARIANT != "int32_offset":
        row = row.to(tl.int64)
    columns = tl.arange(0, BLOCK)
    start = row * (n if VARIANT == "row_stride" else stride)
    padding = 0.0 if VARIANT == "zero_padding" else -float("inf")
    x = tl.load(x_ptr + start + columns, mask=columns < n, other=padding).to(tl.float32)
    e = tl.exp(x - tl.max(x, 0))
    tl.store(y_ptr + row * n + columns, e / tl.sum(e, 0), mask=columns < n)


@family(
    lambda x: x.softmax(-1),
    [(4, 50)],
    FP16,
    ["plain", "int64_offset"],
    {
        "zero_padding": "WRONG value",
        "row_stride": "WRONG",
        "int32_offset": "overflows int32",
    },
)
def softmax(variant, x):
    rows, n = rows_of(x), x.shape[-1]
    y = x.new_empty(x.shape)
    _softmax[(len(rows),)](rows, y, rows.stride(0), n, variant, triton.next_power_of_2(n))
    return y


@triton.jit
def _row_sum(x_ptr, y_ptr, row_stride, stride, n, VARIANT: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    total = tl.zeros([BLOCK], tl.bfloat16 if VARIANT == "half_sum" else tl.float32)
    for start in range(0, n, BLOCK):
        columns = start.to(tl.int64) + tl.arange(0, BLOCK)
        step = 1 if VARIANT == "column_stride" else stride
        total += tl.load(x_ptr + row * row_stride + columns * step, mask=columns < n, other=0.0)
    tl.store(y_ptr + row, tl.sum(total.to(tl.float32), 0))


@family(
    lambda x: x.float().sum(-1).to(x.dtype),
    [(4, 200)],
    BF16,
    ["plain"],
    {"half_sum": "WRONG value", "column_stride": "WRONG"},
)
def row_sum(variant, x):
    y = x.new_empty(len(x))
    _row_sum[(len(x),)](x, y, *x.stride(), x.shape[1], variant, 64)
    return y


@triton.jit
def _column_sum(x_ptr, y_ptr, lock_ptr, n, VARIANT: tl.constexpr, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    mask = columns < n
    x = tl.load(x_ptr + tl.program_id(0) * n + columns, mask=mask)
    if VARIANT == "atomic" or VARIANT == "unzeroed":
        tl.atomic_add(y_ptr + columns, x, mask=mask)
    else:
        if VARIANT == "lock":
            while tl.atomic_cas(lock_ptr, 0, 1) == 1:
                pass
        tl.store(y_ptr + columns, tl.load(y_ptr + columns, mask=mask) + x, mask=mask)
        if VARIANT == "lock":
            tl.debug_barrier()
            tl.atomic_xchg(lock_ptr, 0)


@family(
    lambda x: x.sum(0),
    [(5, 40)],
    FP32,
    ["atomic", "lock"],
    {"race": "run at the same time", "unzeroed": "WRONG memory"},
)
def column_sum(variant, x):
    n = x.shape[1]
    y = x.new_empty(n) if variant == "unzeroed" else x.new_zeros(n)
    lock = torch.zeros(1, dtype=torch.int32, device=x.device)
    _column_sum[(len(x),)](x.contiguous(), y, lock, n, variant, triton.next_power_of_2(n))
    return y


@triton.jit
def _shift(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets + 1, mask=offsets + 1 < n, other=0.0)
    tl.debug_barrier()
    tl.store(y_ptr + offsets, x, mask=offsets < n)


@family(
    lambda x: torch.cat([x[1:], torch.zeros_like(x[:1])]),
    [(100,)],
    FP32,
    ["copy"],
    {"race_in_place": "run in reverse order"},
)
def shift(variant, x):
    y = x.clone(memory_format=torch.contiguous_format)
    source = x.contiguous() if variant == "copy" else y
    _shift[(triton.cdiv(len(x), 64),)](source, y, len(x), 64)
    return y


@triton.autotune(
    [triton.Config({"M": m, "N": 32, "K": k}) for m, k in ((32, 32), (64, 32), (32, 64))],
    key=["m", "n", "k"],
)
@triton.jit
def _matmul(
    a_ptr, b_ptr, c_ptr, m, n, k, a_row, a_column, b_row, b_column,
    VARIANT: tl.constexpr, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr,
):  # fmt: skip
    rows = (tl.program_id(0) * M + tl.arange(0, M))[:, None]
    columns = (tl.program_id(1) * N + tl.arange(0, N))[None, :]
    total = tl.zeros([M, N], tl.float32)
    for start in range(0, k, 32 if VARIANT == "one_config" else K):
        inner = start + tl.arange(0, K)
        a_mask, b_mask = (rows < m) & (inner[None, :] < k), (inner[:, None] < k) & (columns < n)
        if VARIANT == "inner_mask":
            a_mask = rows < m
        a = tl.load(a_ptr + rows * a_row + inner[None, :] * a_column, mask=a_mask, other=0.0)
        b = tl.load(b_ptr + inner[:, None] * b_row + columns * b_column, mask=b_mask, other=0.0)
        total = tl.dot(a, b, total)
        if VARIANT == "half_sum":
            total = total.to(a.dtype).to(tl.float32)
    tl.store(c_ptr + rows * n + columns, total, mask=(rows < m) & (columns < n))


@family(
    torch.mm,
    [(20, 70), (70, 24)],
    BF16,
    ["plain"],
    {"one_config": "M=32, N=32, K=64", "inner_mask": "of a_ptr", "half_sum": "WRONG value"},
)
def matmul(variant, a, b):
    (m, k), n = a.shape, b.shape[1]
    c = a.new_empty(m, n)

    def grid(meta):
        return triton.cdiv(m, meta["M"]), triton.cdiv(n, meta["N"])

    _matmul[grid](a, b, c, m, n, k, *a.stride(), *b.stride(), variant)
    return c


@triton.jit
def _rms_forward(x_ptr, w_ptr, y_ptr, scale_ptr, n, eps, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    x = tl.load(x_ptr + row * n + columns, mask=columns < n, other=0.0).to(tl.float32)
    w = tl.load(w_ptr + columns, mask=columns < n, other=0.0).to(tl.float32)
    scale = libdevice.rsqrt(tl.sum(x * x, 0) / n + eps.to(tl.float32))
    tl.store(scale_ptr + row, scale)
    tl.store(y_ptr + row * n + columns, x * scale * w, mask=columns < n)


@triton.jit
def _rms_backward(
    x_ptr, w_ptr, g_ptr, scale_ptr, dx_ptr, dw_ptr, rows, n,
    VARIANT: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    columns = tl.arange(0, BLOCK)
    mask = columns < n
    w = tl.load(w_ptr + columns, mask=mask, other=0.0).to(tl.float32)
    dw = tl.zeros([BLOCK], tl.float32)
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        x = tl.load(x_ptr + row * n + columns, mask=mask, other=0.0).to(tl.float32)
        g = tl.load(g_ptr + row * n + columns, mask=mask, other=0.0).to(tl.float32)
        scale = tl.load(scale_ptr + row)
        normal = x * scale
        dx = scale * (g * w - normal * tl.sum(g * w * normal, 0) / n)
        tl.store(dx_ptr + row * n + columns, dx, mask=mask)
        dw += g * normal
    if VARIANT != "idle_program" or tl.program_id(0) < rows:
        tl.store(dw_ptr + tl.program_id(0) * n + columns, dw, mask=mask)


class RmsNorm(torch.autograd.Function):
    @staticmethod
    def forward(ctx, variant, x, w):
        x, w, (rows, n) = x.contiguous(), w.contiguous(), x.shape
        y, scale = torch.empty_like(x), x.new_empty(rows, dtype=FP32)
        _rms_forward[(rows,)](x, w, y, scale, n, 1e-5, triton.next_power_of_2(n))
        ctx.save_for_backward(x, w, scale)
        ctx.variant = variant
        return y

    @staticmethod
    def backward(ctx, g):
        x, w, scale = ctx.saved_tensors
        (rows, n), variant = x.shape, ctx.variant
        g = g if variant == "upstream_stride" else g.contiguous()
        dx, parts = torch.empty_like(x), x.new_empty(2, n, dtype=FP32)
        _rms_backward[(2,)](x, w, g, scale, dx, parts, rows, n, variant, triton.next_power_of_2(n))
        return None, dx, parts.sum(0).to(w.dtype)


def _rms_reference(x, w):
    h = x.float()
    return (h * torch.rsqrt(h.pow(2).mean(-1, keepdim=True) + 1e-5) * w.float()).to(x.dtype)


@family(
    _rms_reference,
    [(4, 48), (48,)],
    BF16,
    ["plain"],
    {"idle_program": "WRONG memory", "upstream_stride": "WRONG"},
    gradients=True,
)
def rms_norm(variant, x, w):
    return RmsNorm.apply(variant, x, w)


@triton.jit
def _activation(x_ptr, y_ptr, n, VARIANT: tl.constexpr, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets, mask=offsets < n).to(tl.float32)
    if VARIANT == "libdevice":
        y = 0.5 * x * (1 + libdevice.tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)))
    elif VARIANT == "sigmoid":
        y = x * tl.sigmoid(1.5957691216057308 * (x + 0.044715 * x * x * x))
    else:
        y = min(max(x, 0.0), 6.0)
    tl.store(y_ptr + offsets, y, mask=offsets < n)


def _elementwise(variant, x):
    y = x.new_empty(x.shape)
    _activation[(triton.cdiv(x.numel(), 512),)](x.contiguous(), y, x.numel(), variant, 512)
    return y


@family(partial(F.gelu, approximate="tanh"), [(3, 70)], FP16, ["libdevice", "sigmoid"], {})
def gelu(variant, x):
    return _elementwise(variant, x)


@family(F.relu6, [(3, 70)], BF16, ["builtins"], {})
def relu6(variant, x):
    return _elementwise(variant, x)


@triton.jit
def _transpose(x_ptr, y_ptr, m, n, x_row, x_column, VARIANT: tl.constexpr, BLOCK: tl.constexpr):
    rows = (tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))[:, None]
    step = BLOCK - 1 if VARIANT == "block_offset" else BLOCK
    columns = (tl.program_id(1) * step + tl.arange(0, BLOCK))[None, :]
    mask = (rows < m) & (columns < n)
    x = tl.load(x_ptr + rows * x_row + columns * x_column, mask=mask)
    tl.store(y_ptr + columns * m + rows, x, mask=mask)


@family(
    lambda x: x.T.contiguous(), [(20, 40)], FP16, ["plain"], {"block_offset": "was never written"}
)
def transpose(variant, x):
    m, n = x.shape
    y = x.new_empty(n, m)
    _transpose[triton.cdiv(m, 32), triton.cdiv(n, 32)](x, y, m, n, *x.stride(), variant, 32)
    return y


@triton.jit
def _cumsum(x_ptr, y_ptr, n, VARIANT: tl.constexpr, BLOCK: tl.constexpr):
    base, carry = tl.program_id(0) * n, 0.0
    for start in range(0, n, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + base + columns, mask=columns < n, other=0.0).to(tl.float32)
        tl.store(y_ptr + base + columns, tl.cumsum(x, 0) + carry, mask=columns < n)
        carry = tl.sum(x, 0) + (0.0 if VARIANT == "lost_carry" else carry)


@family(
    lambda x: x.float().cumsum(-1).to(x.dtype),
    [(3, 100)],
    BF16,
    ["plain"],
    {"lost_carry": "WRONG value"},
)
def cumsum(variant, x):
    y = x.new_empty(x.shape)
    _cumsum[(len(x),)](x.contiguous(), y, x.shape[1], variant, 128)
    return y


@triton.jit
def _attention(q_ptr, k_ptr, v_ptr, o_ptr, m, n, d, scale, D: tl.constexpr, BLOCK: tl.constexpr):
    rows = (tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))[:, None]
    dims = tl.arange(0, D)[None, :]
    q = tl.load(q_ptr + rows * d + dims, mask=(rows < m) & (dims < d), other=0.0)
    top = tl.full([BLOCK], -float("inf"), tl.float32)
    total, out = tl.zeros([BLOCK], tl.float32), tl.zeros([BLOCK, D], tl.float32)
    for start in range(0, n, BLOCK):
        keys = start + tl.arange(0, BLOCK)
        places, mask = keys[:, None] * d + dims, (keys[:, None] < n) & (dims < d)
        k = tl.load(k_ptr + places, mask=mask, other=0.0)
        v = tl.load(v_ptr + places, mask=mask, other=0.0)
        scores = tl.dot(q, tl.trans(k), input_precision="ieee") * scale
        scores = tl.where(keys[None, :] < n, scores, -float("inf"))
        higher = tl.maximum(top, tl.max(scores, 1))
        weights, fade = tl.exp(scores - higher[:, None]), tl.exp(top - higher)
        total = total * fade + tl.sum(weights, 1)
        out = out * fade[:, None] + tl.dot(weights, v, input_precision="ieee")
        top = higher
    tl.store(o_ptr + rows * d + dims, out / total[:, None], mask=(rows < m) & (dims < d))


@family(
    lambda q, k, v: (q @ k.T * 0.25).softmax(-1) @ v,
    [(10, 16), (40, 16), (40, 16)],
    FP32,
    ["online"],
    {},
    signature="(m,d),(n,d),(n,d)->(m,d)",
    dims={"d": [8, 16, 24]},
)
def attention(variant, q, k, v):
    (m, d), out = q.shape, q.new_empty(q.shape)
    tensors = (q.contiguous(), k.contiguous(), v.contiguous(), out)
    _attention[(triton.cdiv(m, 32),)](*tensors, m, len(k), d, 0.25, 32, 32)
    return out


@triton.jit
def _scale_rows(x_ptr, s_ptr, y_ptr, n, VARIANT: tl.constexpr, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    x = tl.load(x_ptr + row * n + columns, mask=columns < n)
    scale = tl.load(s_ptr + (row - 1 if VARIANT == "row_offset" else row))
    tl.store(y_ptr + row * n + columns, x * scale, mask=columns < n)


@family(
    lambda x, s: x * s[:, None],
    [(6, 30), (6,)],
    BF16,
    ["plain"],
    {"row_offset": "before the start of s_ptr"},
)
def scale_rows(variant, x, s):
    (rows, n), y = x.shape, x.new_empty(x.shape)
    _scale_rows[(rows,)](x.contiguous(), s.contiguous(), y, n, variant, triton.next_power_of_2(n))
    return y
