"""Losses, each with its reductions. `x` is the prediction."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
from hypothesis import strategies as st
from scipy import special

from tensorfuzz.model.arguments import LOW_RANK
from tensorfuzz.ops.catalogue import define, op
from tensorfuzz.ops.families.gating import log_softmax
from tensorfuzz.ops.families.norms import DISTANCE_ORDERS, pairwise_distance
from tensorfuzz.ops.formulas import also, held, uses
from tensorfuzz.ops.layers import FILLED_SHAPES, FLAGS, SELDOM, optional, per_channel, require
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import ANY, Domain
from tensorfuzz_strategies.numerics import Shape
from tensorfuzz_strategies.shapes import shapes, sides

REDUCTIONS = ("none", "none", "mean", "sum")
# A mean over classes has a divisor of its own, and is every framework's default.
_CLASS_REDUCTIONS = st.sampled_from(["none", "none", "mean", "mean", "sum"])
_SMOOTHINGS = st.sampled_from([0.0] * 5 + [0.1, 0.5, 1.0])
_PROBABILITY = Domain(min=0, max=1)
WEIGHT = Domain(min=0, edges=False)
SIGN = Domain(min=-1, max=1, transform=lambda values: np.where(values < 0, -1.0, 1.0))
_THRESHOLDS = st.sampled_from([1.0, 0.5, 2.0, 0.1])
MARGINS = st.sampled_from([1.0, 0.5, 4.0])


def reduced(losses: Any, reduction: str) -> Any:
    if reduction == "none":
        return losses
    return np.sum(losses) / {"sum": 1, "mean": losses.size, "batchmean": len(losses)}[reduction]


def termwise_loss(
    name: str,
    each: Callable[..., Any],
    tensors: Mapping[str, Domain],
    attributes: Mapping[str, st.SearchStrategy[Any]] | None = None,
    weights: tuple[str, ...] = (),
    reductions: tuple[str, ...] = REDUCTIONS,
    **traits: Any,
) -> None:
    """A loss whose terms are `each(**args)`, on tensors of one shape and optional `weights`."""

    def reference(reduction: str, **args: Any) -> Any:
        shape = args["x"].shape
        require(all(args[key].shape == shape for key in tensors), "operands of one shape")
        fit = (args[key] is None or args[key].shape in (shape, shape[-1:]) for key in weights)
        require(all(fit), "weights for each element or each class")
        return reduced(each(**args), reduction)

    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        shape = draw(FILLED_SHAPES)
        args: Args = {key: Slot(shape, dtype, domain) for key, domain in tensors.items()}
        for key in weights:
            per_class = key == "pos_weight" or draw(SELDOM)
            args[key] = optional(draw, Slot(shape[-1:] if per_class else shape, dtype, WEIGHT))
        args |= {key: draw(strategy) for key, strategy in (attributes or {}).items()}
        return args | {"reduction": draw(st.sampled_from(reductions))}

    def misfit(draw: st.DrawFn, dtype: str) -> Args:
        args = arguments(draw, dtype) | dict.fromkeys(weights)
        for key, domain in tensors.items():
            args[key] = Slot((2, 4) if key == "x" else (2, 3), dtype, domain)
        return args

    traits.setdefault("no_gradient", weights)
    define(name, reference, arguments, invalid={"shapes that do not broadcast": misfit}, **traits)


def _weighted(losses: Any, weight: Any) -> Any:
    return losses if weight is None else losses * weight


def _huber(x: Any, target: Any, delta: float) -> Any:
    gap = np.abs(x - target)
    if uses("a square of the capped gap, plus the rest"):
        capped = np.minimum(gap, delta)
        return capped * capped / 2 + delta * (gap - capped)
    return np.where(gap < delta, np.square(x - target) / 2, delta * (gap - delta / 2))


def _smooth_l1(x: Any, target: Any, beta: float) -> Any:
    return _huber(x, target, beta) / beta


def _floored_log(p: Any) -> Any:
    # The root adds nothing but its infinite slope: at 0 frameworks agree on no gradient.
    root = np.sqrt(np.where(p == 0, p, 0))
    return np.maximum(np.log(p), -100) + (root - held(root))


def _binary_cross_entropy(x: Any, target: Any, weight: Any) -> Any:
    """Logarithms stop at -100, which keeps the loss of a certain and wrong answer finite."""
    yes, no = _floored_log(x), _floored_log(1 - x)
    return _weighted(-(target * yes + (1 - target) * no), weight)


def _of_log_sigmoids(x: Any, target: Any, weight: Any, pos_weight: Any) -> Any:
    yes = target if pos_weight is None else pos_weight * target
    return _weighted(yes * np.logaddexp(0, -x) + (1 - target) * np.logaddexp(0, x), weight)


@also("a term for each of the two classes", _of_log_sigmoids)
def _binary_cross_entropy_with_logits(x: Any, target: Any, weight: Any, pos_weight: Any) -> Any:
    # The formula that frameworks publish. For x far below 0 it has only absolute accuracy.
    scale = 1 if pos_weight is None else 1 + (pos_weight - 1) * target
    return _weighted((1 - target) * x + scale * np.logaddexp(0, -x), weight)


def _kl_div(x: Any, target: Any, log_target: bool) -> Any:
    if log_target:
        return np.exp(target) * (target - x)
    return special.xlogy(target, target) - target * x


def _poisson(x: Any, target: Any, full: bool) -> Any:
    """`x` is the logarithm of the rate; `full` adds Stirling's estimate of log(target!)."""
    losses = np.exp(x) - target * x
    stirling = target * np.log(target) - target + np.log(2 * np.pi * target) / 2
    return losses + np.where(target > 1, stirling, 0) if full else losses


_PAIR = {"x": ANY, "target": ANY}
termwise_loss("mse_loss", lambda x, target: np.square(x - target), _PAIR)
termwise_loss("l1_loss", lambda x, target: np.abs(x - target), _PAIR)
termwise_loss("huber_loss", _huber, _PAIR, {"delta": _THRESHOLDS})
termwise_loss("smooth_l1_loss", _smooth_l1, _PAIR, {"beta": _THRESHOLDS})
termwise_loss(
    "binary_cross_entropy",
    _binary_cross_entropy,
    {"x": _PROBABILITY, "target": _PROBABILITY},
    weights=("weight",),
    defined=lambda a: not np.isnan(a.x + a.target).any(),
)
termwise_loss(
    "binary_cross_entropy_with_logits",
    _binary_cross_entropy_with_logits,
    {"x": ANY, "target": _PROBABILITY},
    weights=("weight", "pos_weight"),
    # An infinite logit meets a factor of 0 in some formulas and not in others.
    defined=lambda a: not np.isinf(a.x).any(),
)
termwise_loss(
    "kl_div",
    _kl_div,
    {"x": ANY, "target": Domain(min=0)},
    {"log_target": FLAGS},
    reductions=(*REDUCTIONS, "batchmean"),
    # Where the target is 0, the divergence may or may not look at the prediction.
    defined=lambda a: a.log_target or np.isfinite(a.x[a.target == 0]).all(),
)
termwise_loss(
    "poisson_nll_loss",
    _poisson,
    {"x": ANY, "target": Domain(min=0, edges=False)},
    {"full": FLAGS},
    no_gradient=("target",),
)
termwise_loss(
    "soft_margin_loss",
    lambda x, target: np.logaddexp(0, -target * x),
    {"x": ANY, "target": SIGN},
    no_gradient=("target",),
)
termwise_loss(
    "margin_ranking_loss",
    lambda x, y, target, margin: np.maximum(margin - target * (x - y), 0),
    {"x": ANY, "y": ANY, "target": SIGN},
    {"margin": MARGINS},
    no_gradient=("target",),
)


def triplet_margin_loss(
    x: Any, positive: Any, negative: Any, margin: float, p: float, eps: float, swap: bool,
    reduction: str,
) -> Any:  # fmt: skip
    near, far = (pairwise_distance(x, other, p, eps) for other in (positive, negative))
    far = np.minimum(far, pairwise_distance(positive, negative, p, eps)) if swap else far
    return reduced(np.maximum(near - far + margin, 0), reduction)


@op(
    "triplet_margin_loss",
    triplet_margin_loss,
)
def _triplets(draw: st.DrawFn, dtype: str) -> Args:
    shape = draw(shapes(min_dims=2, max_dims=2, min_side=1, max_side=72))
    return {name: Slot(shape, dtype) for name in ("x", "positive", "negative")} | {
        "margin": draw(MARGINS),
        "p": draw(DISTANCE_ORDERS),
        "eps": draw(st.sampled_from([1e-6, 0.0])),
        "swap": draw(FLAGS),
        "reduction": draw(st.sampled_from(REDUCTIONS)),
    }


def nll_loss(
    x: Any, target: Any, weight: Any, ignore_index: int, reduction: str, smoothing: float = 0.0
) -> Any:
    """Classes lie in dim 1 of the log-probabilities `x`. A mean divides by the targets' weight."""
    require(x.ndim >= 2 and target.shape == (len(x), *x.shape[2:]), "a target for each sample")
    classes, counted = x.shape[1], target != ignore_index
    weight = np.ones(classes) if weight is None else weight
    require(weight.shape == (classes,), "a weight for each class")
    labels = np.where(counted, target, 0)
    require(((labels >= 0) & (labels < classes)).all(), "targets that are classes")
    x = np.moveaxis(x, 1, -1)
    losses = -np.take_along_axis(x, labels[..., None], -1)[..., 0] * weight[labels]
    if smoothing:
        losses = (1 - smoothing) * losses - smoothing / classes * np.sum(x * weight, -1)
    losses = np.where(counted, losses, 0)
    if reduction == "mean":
        return np.sum(losses) / np.sum(weight[labels] * counted)
    return reduced(losses, reduction)


def cross_entropy(
    x: Any, target: Any, weight: Any, ignore_index: int, reduction: str, label_smoothing: float
) -> Any:
    return nll_loss(log_softmax(x, 1), target, weight, ignore_index, reduction, label_smoothing)


@cache
def _labels(classes: int, ignore_index: int) -> Domain:
    def to_classes(values: Any) -> Any:
        return np.where(values < 0, ignore_index, values % classes)

    return Domain(min=-100, max=classes - 1, transform=to_classes)


def _has_mean(a: Any) -> bool:
    """A mean over no weight at all is 0 in some frameworks and NaN in others."""
    labels = a.target[a.target != a.ignore_index]
    return a.reduction != "mean" or bool(
        labels.size if a.weight is None else a.weight[labels].any()
    )


def _scores(draw: st.DrawFn) -> Shape:
    batch, classes = draw(sides(min_side=1, max_side=33)), draw(sides(min_side=1, max_side=129))
    return batch, classes, *draw(st.sampled_from([(), (), (), (), (3,), (1,), (2, 3), (2, 1, 2)]))


def _classification(name: str, reference: Any, smooths: bool) -> None:
    def arguments(draw: st.DrawFn, dtype: str) -> Args:
        batch, classes, *space = _scores(draw)
        ignore_index = draw(st.sampled_from([-100, -100, -100, 0, classes - 1]))
        labels = _labels(classes, ignore_index) if draw(FLAGS) else Domain(min=0, max=classes - 1)
        return {
            "x": Slot((batch, classes, *space), dtype),
            "target": Slot((batch, *space), "int64", labels),
            "weight": optional(draw, Slot((classes,), dtype, WEIGHT)),
            "ignore_index": ignore_index,
            "reduction": draw(_CLASS_REDUCTIONS),
        } | ({"label_smoothing": draw(_SMOOTHINGS)} if smooths else {})

    def misfit(shape: Shape, targets: list[Any], draw: st.DrawFn, dtype: str) -> Args:
        labels = np.array(draw(st.sampled_from(targets)))
        return {
            "x": Slot(shape, dtype),
            "target": Slot(labels.shape, "int64", values=labels),
            "weight": None,
            "ignore_index": -100,
            "reduction": "none",
        } | ({"label_smoothing": 0.0} if smooths else {})

    def other_classes(draw: st.DrawFn, dtype: str) -> Args:
        weight = Slot((draw(st.sampled_from([2, 4])),), dtype, WEIGHT)
        return misfit((2, 3), [[0, 1]], draw, dtype) | {"weight": weight}

    define(
        name,
        reference,
        arguments,
        auxiliary=("target",),
        no_gradient=("weight",),
        defined=_has_mean,
        invalid={
            "an index out of range": partial(misfit, (2, 3), [[0, 3], [0, 4], [0, -1]]),
            "a target of another batch size": partial(misfit, (2, 3), [[0], [0, 1, 2]]),
            LOW_RANK: partial(misfit, (), [0]),
            "weights for other classes": other_classes,
        },
    )


_classification("nll_loss", nll_loss, smooths=False)
_classification("cross_entropy", cross_entropy, smooths=True)


def soft_cross_entropy(
    x: Any, target: Any, weight: Any, reduction: str, label_smoothing: float
) -> Any:
    """`target` holds a probability for each class. A mean divides by the number of samples."""
    require(x.ndim >= 2 and target.shape == x.shape, "a probability for each score")
    shares = (1 - label_smoothing) * target + label_smoothing / x.shape[1]
    shares = shares if weight is None else shares * per_channel(weight, x)
    return reduced(-np.sum(shares * log_softmax(x, 1), 1), reduction)


def _to_distributions(values: Any) -> Any:
    """Multiples of 1 / 256, so that they sum to exactly 1 in every dtype."""
    axis = min(values.ndim - 1, 1)
    totals = np.cumsum(np.where(values.any(axis, keepdims=True), values, 1), axis)
    return np.diff(np.round(totals / totals.max(axis, keepdims=True) * 256), 1, axis, 0) / 256


_DISTRIBUTIONS = Domain(min=0, max=1, edges=False, transform=_to_distributions)


def _other_batch(draw: st.DrawFn, dtype: str) -> Args:
    tensors = {"x": Slot((2, 4), dtype), "target": Slot((3, 4), dtype, _DISTRIBUTIONS)}
    return tensors | {"weight": None, "reduction": "none", "label_smoothing": 0.0}


@op(
    "soft_cross_entropy",
    soft_cross_entropy,
    no_gradient=("weight",),
    # A class of no probability may or may not be skipped.
    defined=lambda a: not np.isinf(a.x).any(),
    invalid={"a target of another batch size": _other_batch},
)
def _soft_labels(draw: st.DrawFn, dtype: str) -> Args:
    shape = _scores(draw)
    return {
        "x": Slot(shape, dtype),
        "target": Slot(shape, dtype, _DISTRIBUTIONS),
        "weight": Slot(shape[1:2], dtype, WEIGHT) if draw(SELDOM) else None,
        "reduction": draw(st.sampled_from(REDUCTIONS)),
        "label_smoothing": draw(_SMOOTHINGS),
    }
