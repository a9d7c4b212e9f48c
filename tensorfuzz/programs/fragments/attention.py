"""Attention in the spellings that compilers look for, rotary embeddings, and caches of keys."""

from __future__ import annotations

import math
from typing import Any

from tensorfuzz.programs.dialect import demand
from tensorfuzz.programs.sketch import Sketch, fragment
from tensorfuzz_strategies.domains import Domain

_HEADS_FIRST = (0, 2, 1, 3)


def _heads(s: Sketch, rank: int = 4) -> tuple[Any, Any, Any]:
    q = s.first(rank)
    return q, s.input(*q.shape), s.input(*q.shape)


def _scaled(s: Sketch, scores: Any) -> Any:
    divides = s.builder.repertoire.allows("divide") and s.pick(False, True)
    return scores / s.pick(2.0, math.sqrt(8)) if divides else scores * s.pick(0.5, 0.125)


def _keys(s: Sketch, k: Any) -> Any:
    return k.permute_dims((0, 1, 3, 2)) if s.pick(False, True) else k.swapaxes(-2, -1)


@fragment
def attention(s: Sketch) -> Any:
    q, k, v = _heads(s)
    return _scaled(s, q @ _keys(s, k)).softmax(-1) @ v


@fragment
def attention_with_heads_last(s: Sketch) -> Any:
    q, k, v = (x.permute_dims(_HEADS_FIRST) for x in _heads(s))
    return _scaled(s, q @ _keys(s, k)).softmax(-1) @ v


@fragment
def attention_with_scaled_query(s: Sketch) -> Any:
    q, k, v = (x.permute_dims(_HEADS_FIRST) for x in _heads(s))
    return (_scaled(s, q) @ _keys(s, k)).softmax(-1) @ v


@fragment
def attention_with_added_mask(s: Sketch) -> Any:
    q, k, v = _heads(s)
    mask = s.scale(*s.pick((1, 1), (), q.shape[:2]), q.shape[2], q.shape[2])
    return (_scaled(s, q @ _keys(s, k)) + mask).softmax(-1) @ v


@fragment
def causal_attention(s: Sketch) -> Any:
    q, k, v = _heads(s)
    future = s.call("ones", (q.shape[2],) * 2, "bool").triu(1)
    scores = _scaled(s, q @ _keys(s, k)).masked_fill(future, s.pick(-math.inf, -1e4))
    return scores.softmax(-1) @ v


@fragment
def attention_with_padding_mask(s: Sketch) -> Any:
    q, k, v = _heads(s)
    kept = s.input(q.shape[0], 1, 1, q.shape[2], dtype="bool")
    return _scaled(s, q @ _keys(s, k)).where(-1e4, kept).softmax(-1) @ v


@fragment
def batched_attention(s: Sketch) -> Any:
    q, k, v = _heads(s, 3)
    return q.bmm(k.swapaxes(1, 2)).softmax(-1).bmm(v)


@fragment
def attention_with_wide_softmax(s: Sketch) -> Any:
    q, k, v = _heads(s)
    return _scaled(s, q @ _keys(s, k)).astype("float32").softmax(-1).astype(s.dtype) @ v


@fragment
def attention_written_out(s: Sketch) -> Any:
    q, k, v = _heads(s, 3)
    scores = q @ k.swapaxes(-2, -1)
    weights = (scores - scores.max(-1, True)).exp()
    return (weights / weights.sum(-1, True)) @ v


@fragment
def fused_attention_and_projection(s: Sketch) -> Any:
    q, k, v = _heads(s)
    heads = q.scaled_dot_product_attention(k, v, is_causal=s.pick(False, True))
    merged = heads.permute_dims(_HEADS_FIRST).reshape((q.shape[0], q.shape[2], -1))
    return merged.linear(s.weight(s.side(), merged.shape[-1]))


@fragment
def grouped_query_attention(s: Sketch) -> Any:
    k = s.first(4)
    batch, groups, *rest = k.shape
    k = k[:, :, None].broadcast_to((batch, groups, 2, *rest)).reshape((batch, 2 * groups, *rest))
    return _scaled(s, s.input(*k.shape) @ _keys(s, k)).softmax(-1) @ k


@fragment
def split_projection(s: Sketch) -> Any:
    x, width = s.first(3), s.side()
    parts = x.linear(s.weight(3 * width, x.shape[-1])).chunk(3, -1)
    demand(len(parts) == 3, "a mutation has moved the split to a short dim")
    q, k, v = parts
    return _scaled(s, q @ k.swapaxes(-2, -1)).softmax(-1) @ v


@fragment
def rotary_by_halves(s: Sketch) -> Any:
    length, half = s.sides(2)
    x, angles = s.input(s.side(), length, 2 * half), s.weight(length, 2 * half)
    turned = s.call("concat", [x[..., half:].negative(), x[..., :half]], -1)
    return x * angles.cos() + turned * angles.sin()


@fragment
def rotary_by_pairs(s: Sketch) -> Any:
    length, half = s.sides(2)
    x, cos, sin = s.input(length, 2 * half), s.weight(length, half), s.weight(length, half)
    even, odd = x[..., ::2], x[..., 1::2]
    return s.call("stack", [even * cos - odd * sin, even * sin + odd * cos], -1).flatten(1, 2)


def _attended(s: Sketch, cache: Any) -> Any:
    return (s.input(cache.shape[0], 1, cache.shape[2]) @ cache.swapaxes(1, 2)).softmax(-1)


@fragment
def cache_update_by_slice(s: Sketch) -> Any:
    cache = s.first(3)
    at = s.pick(0, cache.shape[1] - 1, cache.shape[1] // 2)
    new = s.input(cache.shape[0], 1, cache.shape[2])
    return _attended(s, cache.assign((slice(None), slice(at, at + 1)), new)[:, : at + 1])


@fragment
def cache_update_at_position(s: Sketch) -> Any:
    cache = s.first(3)
    position = s.input(dtype="int32", domain=Domain(min=0, max=cache.shape[1]))
    new = s.input(cache.shape[0], 1, cache.shape[2])
    return _attended(s, cache.update("dynamic_update_slice", new, position, 1))


@fragment
def sliding_cache(s: Sketch) -> Any:
    cache = s.first(3)
    longer = s.call("concat", [cache, s.input(cache.shape[0], 1, cache.shape[2])], 1)
    return _attended(s, cache.assign(slice(None), longer[:, 1:]))
