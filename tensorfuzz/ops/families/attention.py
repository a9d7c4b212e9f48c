"""Embedding lookups and attention."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.limit import Limit
from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.drawing import pick
from tensorfuzz.ops.families.gating import softmax
from tensorfuzz.ops.formulas import also, held, onto
from tensorfuzz.ops.layers import CHANNELS, FLAGS, ORDINARY, SELDOM, finite, optional, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import dtype_name, float_info, widen
from tensorfuzz_strategies.shapes import shapes, sides


def embedding(weight: Any, indices: Any, padding_idx: int | None = None) -> Any:
    require(weight.ndim == 2 and (indices >= 0).all(), "a table and indices of its rows")
    require(padding_idx is None or -len(weight) <= padding_idx < len(weight), "a padding row")
    if padding_idx is None:
        return weight[indices]
    # The padding row is a constant, so it gets no gradient.
    frozen = indices[..., None] == padding_idx % len(weight)
    return np.where(frozen, held(weight)[indices], weight[indices])


def _no_such_row(draw: st.DrawFn, dtype: str) -> Args:
    indices = Slot((2,), "int64", values=np.array([0, draw(st.sampled_from([3, 40]))]))
    return {"weight": Slot((3, 2), dtype), "indices": indices, "padding_idx": None}


@op(
    "embedding",
    embedding,
    exact=True,
    # The padding row is frozen for training, which says nothing about other derivatives.
    defined=lambda a: a.padding_idx is None or a.derivative in (None, "reverse"),
    invalid={"an index out of range": _no_such_row},
)
def _embedding(draw: st.DrawFn, dtype: str) -> Args:
    rows, width = (draw(sides(min_side=1, max_side=65)) for _ in range(2))
    index_dtype = draw(st.sampled_from(["int64", "int32"]))
    shape = draw(shapes(min_dims=1, max_dims=3, max_elements=200))
    return {
        "weight": Slot((rows, width), dtype),
        "indices": Slot(shape, index_dtype, Domain(min=0, max=rows - 1)),
        "padding_idx": draw(st.sampled_from([None, None, None, 0, rows // 2, -1])),
    }


@also("a mask that is added", lambda scores, mask: scores + np.where(mask, 0, -np.inf))
def _masked(scores: Any, mask: Any) -> Any:
    return np.where(mask, scores, -np.inf)


def scaled_dot_product_attention(
    query: Any, key: Any, value: Any, mask: Any, is_causal: bool, scale: float | None
) -> Any:
    """Tensors are (batch, heads, length, features), and heads of the query may share a key.

    A boolean mask is true where a query may look; any other is added to the scores.
    """
    require(query.ndim == key.ndim == 4 and key.shape[:3] == value.shape[:3], "a value a key")
    require(len(query) == len(key) and query.shape[1] % key.shape[1] == 0, "matching heads")
    key, value = (np.repeat(x, query.shape[1] // key.shape[1], 1) for x in (key, value))
    scores = (
        query @ np.swapaxes(key, -1, -2) * (query.shape[-1] ** -0.5 if scale is None else scale)
    )
    if mask is not None:
        require(mask.ndim == 4 and mask.shape[2:] == scores.shape[2:], "a mask over all pairs")
        mask = np.broadcast_to(mask, scores.shape)
        scores = _masked(scores, mask) if mask.dtype == bool else scores + mask
    if is_causal:
        scores = _masked(scores, np.tri(*scores.shape[2:]) > 0)
    return softmax(scores) @ value


def _opened(mask: Any) -> Any:
    """Lets a query that may look nowhere look at the first key."""
    mask = mask.copy()
    mask[..., 0] |= ~mask.any(-1)
    return mask


def _is_defined(a: Any) -> bool:
    if a.mask is None and not a.is_causal:
        return True
    # Kernels differ in whether they read what is masked, and on a query that sees nothing.
    sees = a.mask is None or a.mask.dtype != bool or a.mask.any(-1).all()
    return bool(sees) and finite(a.query, a.key, a.value)


@op(
    "scaled_dot_product_attention",
    scaled_dot_product_attention,
    defined=_is_defined,
)
def _attention(draw: st.DrawFn, dtype: str) -> Args:
    batch, heads = draw(st.sampled_from([1, 1, 2])), draw(st.sampled_from([1, 1, 2, 3]))
    queries, width = draw(sides(min_side=1, max_side=33)), draw(CHANNELS)
    keys = draw(sides(min_side=1, max_side=129)) if draw(FLAGS) else queries
    query_heads = heads * (2 if draw(SELDOM) else 1)
    masking, mask = draw(st.sampled_from([None, None, "causal", "boolean", "additive"])), None
    if masking in ("boolean", "additive"):
        shape = (*((1, 1) if draw(FLAGS) else (batch, query_heads)), queries, keys)
        boolean = Slot(shape, "bool", Domain(transform=_opened))
        mask = boolean if masking == "boolean" else Slot(shape, dtype, ORDINARY)
    return {
        "query": Slot((batch, query_heads, queries, width), dtype),
        "key": Slot((batch, heads, keys, width), dtype),
        "value": Slot((batch, heads, keys, draw(CHANNELS) if draw(SELDOM) else width), dtype),
        "mask": mask,
        "is_causal": masking == "causal",
        "scale": draw(st.sampled_from([None, None, 1.0, 0.25, -0.5])),
    }


def _multi_head_attention(
    query: Any, key: Any, value: Any, in_weight: Any, in_bias: Any, out_weight: Any, out_bias: Any,
    heads: int, mask: Any, key_mask: Any, weights: str | None,
) -> Any:  # fmt: skip
    """Tensors are (length, batch, features). A mask is true where a query may look.

    `weights` asks for the attention weights too: their "mean" over the heads, or those of "each".
    """
    (length, batch, width), keys = query.shape, len(key)
    require(key.shape == value.shape == (keys, batch, width) and key.size, "a value for each key")
    require(in_weight.shape == (3 * width, width) and out_weight.shape == (width,) * 2, "weights")
    require(in_bias is None or in_bias.shape == (3 * width,), "a bias for each projection")
    require(out_bias is None or out_bias.shape == (width,), "a bias for the result")
    require(mask is None or mask.shape == (length, keys), "a mask over all pairs")
    require(key_mask is None or key_mask.shape == (batch, keys), "a mask over all keys")

    def projected(x: Any, part: int) -> Any:
        rows = slice(part * width, (part + 1) * width)
        x = x @ in_weight[rows].T
        x = x if in_bias is None else onto(in_bias[rows], x, width)
        return x.reshape(len(x), batch, heads, width // heads).transpose(1, 2, 0, 3)

    query, key, value = map(projected, (query, key, value), range(3))
    scores = query @ np.swapaxes(key, -1, -2) * (width // heads) ** -0.5
    scores = scores if mask is None else np.where(mask, scores, -np.inf)
    scores = scores if key_mask is None else np.where(key_mask[:, None, None], scores, -np.inf)
    shares = softmax(scores)
    mixed = (shares @ value).transpose(2, 0, 1, 3).reshape(length, batch, width) @ out_weight.T
    output = mixed if out_bias is None else onto(out_bias, mixed, width)
    if weights is None:
        return (output,)
    return output, np.mean(shares, 1) if weights == "mean" else shares


def _with_first_key(mask: Any) -> Any:
    return mask | (np.arange(mask.shape[-1]) == 0)


def _scores_can_overflow(a: Any) -> bool:
    """A row of scores that are all -inf counts as masked, and leaves only the last bias."""
    width, weight = a.query.shape[-1], np.abs(widen(a.in_weight))
    bias = np.zeros(3 * width) if a.in_bias is None else np.abs(widen(a.in_bias))
    query, key = (
        np.swapaxes(np.abs(widen(x)) @ weight[rows].T + bias[rows], 0, 1)
        for x, rows in ((a.query, slice(width)), (a.key, slice(width, 2 * width)))
    )
    sizes = (query, key, query @ np.swapaxes(key, 1, 2))
    return any(size.max() > float_info(dtype_name(a.query.dtype)).max for size in sizes)


def _scores_can_move_by_one(a: Any) -> bool:
    """Rounding may then make scores equal, or make a recomputed one exceed its saved maximum."""
    width, weight = a.query.shape[-1], widen(a.in_weight)
    bias = np.zeros(3 * width) if a.in_bias is None else widen(a.in_bias)
    query, key = (
        np.abs(widen(x) @ weight[rows].T + bias[rows]).reshape(*x.shape[:2], a.heads, -1)
        for x, rows in ((a.query, slice(width)), (a.key, slice(width, 2 * width)))
    )
    size = np.einsum("qbhf,kbhf->bhqk", query, key).max() * (width // a.heads) ** -0.5
    return bool(size * float_info(dtype_name(a.query.dtype)).eps > 1)


@op(
    "multi_head_attention",
    _multi_head_attention,
    auxiliary=("key_mask",),
    cost=2,
    limits=(
        Limit("attention scores that overflow", _scores_can_overflow),
        Limit("attention scores that rounding can move by 1", _scores_can_move_by_one),
    ),
)
def _attention_layer(draw: st.DrawFn, dtype: str) -> Args:
    batch, heads, length = pick(draw, 1, 2, 3), pick(draw, 1, 2, 3), pick(draw, 2, 1, 3, 9)
    width, keys = heads * pick(draw, 2, 1, 3, 8), pick(draw, length, 1, 2, 5, 17)
    seeing = Domain(transform=_with_first_key)

    def data(*shape: int) -> Slot:
        return Slot(shape, dtype, ORDINARY)

    return {
        "query": data(length, batch, width),
        "key": data(keys, batch, width),
        "value": data(keys, batch, width),
        "in_weight": data(3 * width, width),
        "in_bias": optional(draw, data(3 * width)),
        "out_weight": data(width, width),
        "out_bias": optional(draw, data(width)),
        "heads": heads,
        "mask": optional(draw, Slot((length, keys), "bool", seeing)),
        "key_mask": optional(draw, Slot((batch, keys), "bool", seeing)),
        "weights": pick(draw, None, "mean", "each"),
    }
