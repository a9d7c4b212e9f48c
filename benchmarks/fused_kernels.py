"""Half-precision, in-place, module and float8 kernels, with PyTorch references and examples.

The labels are model-labelled. A correct kernel rounds where its reference does, or less.
`compare` gets no option but `mutates`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import nn

BF16, FP16, E4M3 = torch.bfloat16, torch.float16, torch.float8_e4m3fn


@dataclass(frozen=True, eq=False)
class Fused:
    name: str
    # Gives the function, its reference and the example.
    build: Callable[[], tuple]
    buggy: bool
    options: dict = field(default_factory=dict)


FUSED: list[Fused] = []


def family(name, reference, example, correct, buggy, **options):
    """Modules are given as their classes, and made anew for each run."""

    def build(fn):
        return *(f() if isinstance(f, type) else f for f in (fn, reference)), example()

    for is_buggy, kernels in ((False, correct), (True, buggy)):
        for variant, fn in kernels.items():
            FUSED.append(Fused(f"{name}/{variant}", partial(build, fn), is_buggy, options))


def randn(*shapes, dtype):
    return lambda: tuple(torch.randn(shape, dtype=dtype) for shape in shapes)


def in_float32(formula):
    """The formula as a fused kernel computes it: in float32, with one rounding at the end."""

    def fused(*inputs):
        wide = (x.float() if x.is_floating_point() else x for x in inputs)
        return formula(*wide).to(inputs[0].dtype)

    return fused


# ------------------------------------------------------------- half precision


def rms_norm(x, weight):
    wide = x.float()
    return weight * (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype)


def _rms_summed_in_half(x, weight):
    total = torch.zeros_like(x[..., :1])
    for block in x.split(max(8, x.shape[-1] // 512), -1):
        total = total + block.float().pow(2).sum(-1, keepdim=True).to(x.dtype)
    return (x.float() * torch.rsqrt(total.float() / x.shape[-1] + 1e-6) * weight).to(x.dtype)


def _rms_with_short_index(x, weight):
    columns = torch.arange(x.shape[-1]) % 65536
    return in_float32(rms_norm)(x, weight[columns])


family(
    "rms_norm_bf16",
    rms_norm,
    randn((8, 4096), (4096,), dtype=BF16),
    correct={"fused": in_float32(rms_norm)},
    buggy={"summed_in_half": _rms_summed_in_half, "index_of_16_bits": _rms_with_short_index},
)


def swiglu(a, b):
    return F.silu(a) * b


class _SwiGLU(torch.autograd.Function):
    """Its backward pass leaves the gradients in its saved inputs."""

    @staticmethod
    def forward(ctx, a, b, whole_slope):
        ctx.save_for_backward(a, b)
        ctx.whole_slope = whole_slope
        return F.silu(a.float()).to(a.dtype) * b

    @staticmethod
    def backward(ctx, g):
        a, b = ctx.saved_tensors
        s = a.float().sigmoid()
        silu = a.float() * s
        da, db = g * (s + silu * (1 - s) * ctx.whole_slope) * b, g * silu
        return a.data.copy_(da), b.data.copy_(db), None


family(
    "swiglu_fp16",
    swiglu,
    randn((4, 16, 512), (4, 16, 512), dtype=FP16),
    correct={"reuses_its_inputs": lambda a, b: _SwiGLU.apply(a, b, True)},
    buggy={"slope_lacks_a_term": lambda a, b: _SwiGLU.apply(a, b, False)},
    mutates=["a", "b"],
)


def rotary(x, positions, angles_in=torch.float32):
    half = x.shape[-1] // 2
    frequencies = 10000 ** (-torch.arange(half) / half)
    angles = (positions[:, None] * frequencies).to(angles_in).float()
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    left, right = x.unflatten(-1, (2, half)).unbind(-2)
    return torch.cat([left * cos - right * sin, right * cos + left * sin], -1)


family(
    "rotary_bf16",
    rotary,
    lambda: (torch.randn(2, 4, 16, 64, dtype=BF16), torch.arange(7985, 8001)),
    correct={"fused": in_float32(rotary)},
    buggy={"angles_in_half": partial(rotary, angles_in=BF16)},
)


def causal_attention(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


class _Flash(torch.autograd.Function):
    """Flash attention's roundings: of the weights, their gradient and the saved output."""

    @staticmethod
    def forward(ctx, q, k, v, diagonal):
        hidden = torch.ones(q.shape[-2], k.shape[-2], dtype=torch.bool).triu(diagonal)
        scores = (q.float() @ k.float().mT / math.sqrt(q.shape[-1])).masked_fill(hidden, -math.inf)
        peak = scores.amax(-1, keepdim=True)
        weights = (scores - peak).exp()
        total = weights.sum(-1, keepdim=True)
        output = (weights.to(q.dtype).float() @ v.float() / total).to(q.dtype)
        ctx.save_for_backward(q, k, v, output, scores, peak + total.log())
        return output

    @staticmethod
    def backward(ctx, g):
        q, k, v, output, scores, logsumexp = (x.float() for x in ctx.saved_tensors)
        p, dtype, g = (scores - logsumexp).exp(), g.dtype, g.float()
        ds = (p * (g @ v.mT - (g * output).sum(-1, keepdim=True))).to(dtype).float()
        scale = q.shape[-1] ** -0.5
        return ds @ k * scale, ds.mT @ q * scale, p.to(dtype).float().mT @ g, None


family(
    "attention_fp16",
    causal_attention,
    randn(*[(2, 4, 48, 32)] * 3, dtype=FP16),
    correct={"flash": lambda q, k, v: _Flash.apply(q, k, v, 1)},
    buggy={"sees_the_next_key": lambda q, k, v: _Flash.apply(q, k, v, 2)},
)


def cross_entropy(logits, labels):
    return F.cross_entropy(logits, labels)


def _fused_cross_entropy(logits, labels, counts_ignored=False):
    wide, live = logits.float(), labels != -100
    losses = wide.logsumexp(-1) - wide.gather(-1, labels.clamp(min=0)[:, None])[:, 0]
    total = torch.where(live, losses, 0).sum()
    return (total / (len(labels) if counts_ignored else live.sum())).to(logits.dtype)


def logits_and_labels(dtype):
    return torch.randn(6, 1000, dtype=dtype), torch.tensor([3, 999, -100, 0, 512, 77])


family(
    "cross_entropy_bf16",
    cross_entropy,
    partial(logits_and_labels, BF16),
    correct={"fused": _fused_cross_entropy},
    buggy={"mean_counts_ignored": partial(_fused_cross_entropy, counts_ignored=True)},
)


def packed_cumsum(x, cu_seqlens):
    ends = cu_seqlens.tolist()
    return torch.cat([x[a:b].float().cumsum(0) for a, b in pairwise(ends)]).to(x.dtype)


def _packed_by_mask(x, cu_seqlens, chunk=1):
    if len(x) > 512:
        return packed_cumsum(x, cu_seqlens)
    places = torch.arange(len(x))
    owners = torch.searchsorted(cu_seqlens.long() // chunk * chunk, places, right=True)
    reach = (owners[:, None] == owners) & (places[:, None] >= places)
    return torch.where(reach[..., None], x.float(), 0).sum(1).to(x.dtype)


family(
    "packed_cumsum_bf16",
    packed_cumsum,
    lambda: (torch.randn(64, 8, dtype=BF16), torch.tensor([0, 16, 48, 64], dtype=torch.int32)),
    correct={"masked": _packed_by_mask},
    buggy={"starts_on_a_chunk": partial(_packed_by_mask, chunk=16)},
)

# ------------------------------------------------------------------- in place


def add_rms_norm_(x, residual, weight):
    residual += x
    x.copy_(rms_norm(residual, weight))


def _fused_add_rms_norm_(x, residual, weight, stores_residual=True):
    total = x.float() + residual.float()
    if stores_residual:
        residual.copy_(total)
    x.copy_(rms_norm(total, weight.float()))


family(
    "add_rms_norm_",
    add_rms_norm_,
    randn((8, 256), (8, 256), (256,), dtype=BF16),
    correct={"fused": _fused_add_rms_norm_},
    buggy={"residual_not_stored": partial(_fused_add_rms_norm_, stores_residual=False)},
    mutates=["x", "residual"],
)


def store_keys_(cache, keys, slots):
    cache[slots] = keys


def _store_by_rows_(cache, keys, slots, block=None):
    cache[:, :block].index_copy_(0, slots, keys[:, :block])


family(
    "store_keys_",
    store_keys_,
    lambda: (*randn((32, 128), (3, 128), dtype=FP16)(), torch.tensor([30, 4, 17])),
    correct={"by_rows": _store_by_rows_},
    buggy={"one_block_of_128": partial(_store_by_rows_, block=128)},
    mutates=["cache"],
)

# -------------------------------------------------------------------- modules


class RMSNorm(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(96, dtype=BF16))

    def forward(self, x):
        return rms_norm(x, self.weight)


class _FusedRMSNorm(nn.Module):
    def __init__(self):
        super().__init__()
        self.gamma = nn.Parameter(torch.ones(96, dtype=BF16))

    def forward(self, x):
        return in_float32(rms_norm)(x, self.gamma)


class _DetachedWeight(RMSNorm):
    def forward(self, x):
        return rms_norm(x, self.weight.detach())


class _IgnoredWeight(RMSNorm):
    def forward(self, x):
        return rms_norm(x, self.weight - self.weight.detach() + 1)


family(
    "rms_norm_module",
    RMSNorm,
    randn((2, 5, 96), dtype=BF16),
    correct={"other_names": _FusedRMSNorm},
    buggy={"no_weight_gradient": _DetachedWeight, "weight_taken_as_one": _IgnoredWeight},
)


class BatchNorm(nn.BatchNorm1d):
    def __init__(self):
        super().__init__(6)


class _WrittenOutBatchNorm(BatchNorm):
    correction = 1

    def forward(self, x):
        with torch.no_grad():
            self.running_mean.lerp_(x.mean(0), self.momentum)
            self.running_var.lerp_(x.var(0, correction=self.correction), self.momentum)
            self.num_batches_tracked += 1
        return (x - x.mean(0)) * (
            x.var(0, correction=0) + self.eps
        ).rsqrt() * self.weight + self.bias


class _BiasedBatchNorm(_WrittenOutBatchNorm):
    correction = 0


family(
    "batch_norm_module",
    BatchNorm,
    randn((16, 6), dtype=torch.float32),
    correct={"written_out": _WrittenOutBatchNorm},
    buggy={"biased_running_variance": _BiasedBatchNorm},
)

# --------------------------------------------------------------------- float8


def quantise(x):
    scale = x.float().abs().amax(-1, keepdim=True).clamp(min=1e-4) / 448
    return (x.float() / scale).clamp(-448, 448).to(E4M3), scale


def _quantise_by_reciprocal(x, truncates=False):
    scale = x.float().abs().amax(-1, keepdim=True).clamp(min=1e-4) * (1 / 448)
    scaled = (x.float() * scale.reciprocal()).clamp(-448, 448).detach()
    if truncates:
        scaled = (scaled.view(torch.int32) & -(1 << 20)).view(torch.float32)
    return scaled.to(E4M3), scale


family(
    "quantise_float8",
    quantise,
    randn((8, 128), dtype=BF16),
    correct={"by_reciprocal": _quantise_by_reciprocal},
    buggy={"truncated": partial(_quantise_by_reciprocal, truncates=True)},
)


def scaled_matmul(a, b, scale_a, scale_b):
    return ((a.float() * scale_a) @ (b.float() * scale_b)).to(BF16)


def _scaled_afterwards(a, b, scale_a, scale_b, rows=None):
    return (a.float() @ b.float() * scale_a[:rows] * scale_b).to(BF16)


family(
    "scaled_matmul_float8",
    scaled_matmul,
    lambda: (
        torch.randn(16, 64).to(E4M3),
        torch.randn(64, 32).to(torch.float8_e5m2),
        torch.rand(16, 1),
        torch.rand(1, 32),
    ),
    correct={"scaled_afterwards": _scaled_afterwards},
    buggy={"first_scale_for_all_rows": partial(_scaled_afterwards, rows=1)},
)
