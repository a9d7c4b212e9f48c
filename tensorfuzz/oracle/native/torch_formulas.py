"""PyTorch's fused functions, written out with the roundings that their usual kernels make."""

from __future__ import annotations

import math
from typing import Any

import torch

from tensorfuzz.oracle.native.tape import RandomReference


def _wide(x: Any) -> Any:
    return x if x.dtype == torch.float64 else x.float()


def _held(x: Any, like: Any) -> Any:
    return _wide(x.to(like.dtype))


def _weights(q: Any, k: Any, bias: Any, scale: float) -> Any:
    scores = _held(_wide(q) * scale, q) @ _wide(k).mT
    return torch._safe_softmax(scores if bias is None else scores + bias, -1)


def _attend(q: Any, k: Any, v: Any, bias: Any, scale: float) -> Any:
    return (_held(_weights(q, k, bias, scale), q) @ _wide(v)).to(q.dtype)


class _FlashAttention(torch.autograd.Function):
    """The backward pass starts from the rounded output, and rounds each factor of a product."""

    @staticmethod
    def forward(ctx: Any, q: Any, k: Any, v: Any, bias: Any, scale: float) -> Any:
        output, ctx.scale = _attend(q, k, v, bias, scale), scale
        ctx.save_for_backward(q, k, v, bias, output)
        return output

    @staticmethod
    def backward(ctx: Any, upstream: Any) -> Any:
        q, k, v, bias, output = ctx.saved_tensors
        weights, g = _weights(q, k, bias, ctx.scale), _wide(upstream)
        slopes = weights * (g @ _wide(v).mT - (g * _wide(output)).sum(-1, keepdim=True))
        # Some kernels round before they scale, and some after.
        scaled = _held(_held(slopes, q) * ctx.scale, q)
        dq, dk, dv = scaled @ _wide(k), scaled.mT @ _wide(q), _held(weights, q).mT @ g
        return dq, dk, dv, slopes if ctx.needs_input_grad[3] else None, None


def attention(
    derivative: str | None,
    query: Any,
    key: Any,
    value: Any,
    attn_mask: Any = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    """`scaled_dot_product_attention`, as flash attention computes it."""
    if dropout_p:
        raise RandomReference("dropout in attention")
    # PyTorch says which arguments it takes.
    with torch.no_grad(), torch._C._DisableTorchDispatch():
        torch._C._nn.scaled_dot_product_attention(
            query, key, value, attn_mask, 0.0, is_causal, enable_gqa=enable_gqa
        )
    if enable_gqa:
        key, value = (x.repeat_interleave(query.size(-3) // x.size(-3), -3) for x in (key, value))
    bias = attn_mask
    if bias is not None and bias.dtype == torch.bool:
        bias = torch.where(bias, 0.0, -math.inf)
    if is_causal:
        future = torch.full((query.size(-2), key.size(-2)), -math.inf, device=query.device).triu(1)
        bias = future if bias is None else bias + future
    scale = max(query.size(-1), 1) ** -0.5 if scale is None else scale
    formula = _FlashAttention.apply if derivative == "reverse" else _attend
    return formula(query, key, value, bias, scale)


def variance(x: Any, dims: Any, correction: float | None = 1, **options: Any) -> Any:
    """In two passes."""
    count = math.prod(x.shape[dim] for dim in dims)
    centred = x - x.mean(dims, keepdim=True)
    return (centred * centred).sum(dims) / max(count - (1 if correction is None else correction), 0)


def scaled_product(
    a: Any,
    b: Any,
    scale_a: Any,
    scale_b: Any,
    bias: Any = None,
    scale_result: Any = None,
    out_dtype: Any = None,
    use_fast_accum: bool = False,
) -> Any:
    """`torch._scaled_mm`, with a scale for each tensor or for each row."""
    product = (a.float() @ b.float()) * scale_a * scale_b
    return (product if bias is None else product + bias).to(out_dtype or a.dtype)
