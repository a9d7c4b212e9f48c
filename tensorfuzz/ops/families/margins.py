"""Losses on margins between classes or embeddings, and the Gaussian likelihood."""

from __future__ import annotations

from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.model.arguments import BAD_INDEX
from tensorfuzz.model.limit import Limit, overflow
from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.drawing import pick
from tensorfuzz.ops.families.losses import MARGINS, REDUCTIONS, SIGN, WEIGHT, reduced, termwise_loss
from tensorfuzz.ops.families.norms import cosine_similarity
from tensorfuzz.ops.formulas import uses
from tensorfuzz.ops.layers import FLAGS, optional, require
from tensorfuzz.ops.spec import Args, Arguments, Slot
from tensorfuzz_strategies.domains import ANY, Domain
from tensorfuzz_strategies.numerics import Shape, dtype_name, float_info, widen
from tensorfuzz_strategies.shapes import sides


def _rows(draw: st.DrawFn, longest: int = 129) -> Shape:
    return draw(sides(min_side=1, max_side=17)), draw(sides(min_side=1, max_side=longest))


def _beyond_the_classes(labels: list[Any], **rest: Any) -> dict[str, Arguments]:
    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        target = Slot(np.shape(labels), "int64", values=np.array(labels))
        return {"x": Slot((2, 3), dtype), "target": target, **rest, "reduction": "none"}

    return {BAD_INDEX: arguments}


def multi_margin_loss(
    x: Any, target: Any, weight: Any, p: int, margin: float, reduction: str
) -> Any:
    require(x.ndim == 2 and target.shape == x.shape[:1], "a target for each sample")
    require(weight is None or weight.shape == x.shape[1:], "a weight for each class")
    require(((target >= 0) & (target < x.shape[1])).all(), "targets that are classes")
    gaps = np.maximum(margin - np.take_along_axis(x, target[:, None], 1) + x, 0)
    terms = gaps if p == 1 else np.square(gaps)
    if uses("the target's own term, added and taken off again"):
        losses = np.mean(terms, 1) - margin**p / x.shape[1]
    else:
        losses = np.mean(np.where(np.arange(x.shape[1]) == target[:, None], 0, terms), 1)
    return reduced(losses if weight is None else losses * weight[target], reduction)


@op(
    "multi_margin_loss",
    multi_margin_loss,
    auxiliary=("target",),
    no_gradient=("weight",),
    invalid=_beyond_the_classes([0, 3], weight=None, p=1, margin=1.0),
)
def _one_class(draw: st.DrawFn, dtype: str) -> Args:
    batch, classes = _rows(draw)
    return {
        "x": Slot((batch, classes), dtype),
        "target": Slot((batch,), "int64", Domain(min=0, max=classes - 1)),
        "weight": optional(draw, Slot((classes,), dtype, WEIGHT)),
        "p": pick(draw, 1, 2),
        "margin": draw(MARGINS),
        "reduction": pick(draw, *REDUCTIONS),
    }


def multilabel_margin_loss(x: Any, target: Any, reduction: str) -> Any:
    """Each row of `target` lists a sample's classes, up to the first -1. A repeat counts again."""
    require(x.ndim == 2 and target.shape == x.shape, "a row of targets for each sample")
    require(((target >= -1) & (target < x.shape[1])).all(), "targets that are classes")
    listed = np.logical_and.accumulate(target >= 0, 1)[..., None]
    is_other = ~(listed & (target[..., None] == np.arange(x.shape[1]))).any(1, keepdims=True)
    own = np.take_along_axis(x, np.maximum(target, 0), 1)
    gaps = np.where(listed & is_other, np.maximum(1 - own[..., None] + x[:, None], 0), 0)
    return reduced(np.sum(gaps, (1, 2)) / x.shape[1], reduction)


@op(
    "multilabel_margin_loss",
    multilabel_margin_loss,
    auxiliary=("target",),
    invalid=_beyond_the_classes([[0, -1, 0], [3, -1, 0]]),
)
def _listed_classes(draw: st.DrawFn, dtype: str) -> Args:
    shape = _rows(draw, 17)
    return {
        "x": Slot(shape, dtype),
        "target": Slot(shape, "int64", Domain(min=-1, max=shape[1] - 1)),
        "reduction": pick(draw, *REDUCTIONS),
    }


def multilabel_soft_margin_loss(x: Any, target: Any, weight: Any, reduction: str) -> Any:
    require(x.ndim == 2 and target.shape == x.shape, "a target for each score")
    require(weight is None or weight.shape == x.shape[1:], "a weight for each class")
    terms = target * np.logaddexp(0, -x) + (1 - target) * np.logaddexp(0, x)
    return reduced(np.mean(terms if weight is None else terms * weight, 1), reduction)


@op(
    "multilabel_soft_margin_loss",
    multilabel_soft_margin_loss,
    no_gradient=("target", "weight"),
    # An infinite logit meets a factor of 0 in some formulas and not in others.
    defined=lambda a: not np.isinf(a.x).any(),
)
def _flagged_classes(draw: st.DrawFn, dtype: str) -> Args:
    shape = _rows(draw)
    return {
        "x": Slot(shape, dtype),
        "target": Slot(shape, dtype, Domain(min=0, max=1, edges=False, transform=np.rint)),
        "weight": optional(draw, Slot(shape[1:], dtype, WEIGHT)),
        "reduction": pick(draw, *REDUCTIONS),
    }


def cosine_embedding_loss(
    x: Any, y: Any, target: Any, margin: float, reduction: str, eps: float = 0.0
) -> Any:
    """A framework's `eps` is added to each squared norm."""
    require(x.ndim == 2 and x.shape == y.shape, "two matrices of one shape")
    require(target.shape == x.shape[:1], "a target for each pair")
    if eps:
        extra = np.full((len(x), 1), eps**0.5)
        x, y = np.concatenate([x, extra, 0 * extra], 1), np.concatenate([y, 0 * extra, extra], 1)
    if uses("the root of the product of the squared norms"):
        cosine = np.sum(x * y, 1) / np.sqrt(np.sum(x * x, 1) * np.sum(y * y, 1))
    else:
        cosine = cosine_similarity(x, y, 1, 0.0)
    return reduced(np.where(target > 0, 1 - cosine, np.maximum(cosine - margin, 0)), reduction)


def _squares_leave_the_range(a: Any) -> Any:
    info = float_info(dtype_name(a.x.dtype))
    one, other = (np.sum(np.square(widen(rows)), -1) for rows in (a.x, a.y))
    sizes = np.array([one, other, one * other])
    return (sizes > info.max) | (sizes < info.smallest)


@op(
    "cosine_embedding_loss",
    cosine_embedding_loss,
    # Even where the margin cuts a pair off, a backward pass multiplies its 0 by these.
    limits=(Limit("squared norms that leave the range", _squares_leave_the_range, overflow),),
    no_gradient=("target",),
    # A vector of zeros has no direction.
    defined=lambda a: a.x.any(-1).all() and a.y.any(-1).all(),
)
def _pairs(draw: st.DrawFn, dtype: str) -> Args:
    shape = _rows(draw)
    return {name: Slot(shape, dtype) for name in "xy"} | {
        "target": Slot(shape[:1], dtype, SIGN),
        "margin": pick(draw, 0.0, 0.5, -0.25),
        "reduction": pick(draw, *REDUCTIONS),
    }


def _gaussian_nll(x: Any, target: Any, variance: Any, full: bool, eps: float) -> Any:
    variance = np.maximum(variance, eps)
    losses = (np.log(variance) + np.square(x - target) / variance) / 2
    return losses + np.log(2 * np.pi) / 2 if full else losses


termwise_loss(
    "gaussian_nll_loss",
    _gaussian_nll,
    {"x": ANY, "target": ANY, "variance": Domain(min=0)},
    {"full": FLAGS, "eps": st.sampled_from([2.0**-20, 2.0**-20, 2.0**-4])},
    # Frameworks hide the floor from their gradients, or do not.
    smooth=lambda a: (a.variance > a.eps).all(),
)
termwise_loss(
    "hinge_embedding_loss",
    lambda x, target, margin: np.where(target > 0, x, np.maximum(margin - x, 0)),
    {"x": ANY, "target": SIGN},
    {"margin": MARGINS},
    no_gradient=("target",),
)
