from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Binding, Convention, Lacks, NoGradient, Note, bind
from tensorfuzz.backends.layer_notes import ONE_FLOOR, lacks
from tensorfuzz.backends.mlx.bindings.notes import UNCHECKED

_IGNORED = Lacks("a target to ignore", lambda a: a.target == a.ignore_index)
_CLASS_WEIGHTS = Lacks("a weight for each class", lambda a: a.weight is not None)
_FULL_SMOOTHING = Lacks("a label smoothing of 1", lambda a: a.label_smoothing == 1)
_FEWER_WEIGHTS = Lacks(
    "weights that broadcast", lambda a: a.weight is not None and a.weight.shape != a.x.shape
)


def _loss(name: str, arguments: str, *notes: Note) -> Binding:
    """A note with no source is about the loss's own arguments."""
    cited = (
        note.citing(f"mlx.nn.losses.{name}, Args")
        if isinstance(note, Lacks) and not note.source
        else note
        for note in notes
    )
    return bind(f"nn.losses.{name}({arguments}, reduction=reduction)", *cited)


def _triplets(
    _: Any, x: Any, positive: Any, negative: Any, margin: float, p: float, eps: float,
    swap: bool, reduction: str,
) -> Any:  # fmt: skip
    near, far = ((np.sum(np.abs(x - y) ** p, -1) + eps) ** (1 / p) for y in (positive, negative))
    losses = np.maximum(near - far + margin, 0)
    return (
        losses if reduction == "none" else np.sum(losses) / (len(x) if reduction == "mean" else 1)
    )


def _summed_over_classes(kl_div: Any, log_target: bool, reduction: str, **args: Any) -> Any:
    losses = np.sum(kl_div(log_target=True, reduction="none", **args), -1)
    if reduction == "none":
        return losses
    return np.sum(losses) / (losses.size if reduction == "mean" else 1)


BINDINGS = {
    "mse_loss": _loss("mse_loss", "x, target"),
    "l1_loss": _loss("l1_loss", "x, target"),
    "huber_loss": _loss("huber_loss", "x, target, delta"),
    "smooth_l1_loss": _loss("smooth_l1_loss", "x, target, beta"),
    "margin_ranking_loss": _loss("margin_ranking_loss", "x, y, target, margin"),
    "gaussian_nll_loss": _loss(
        "gaussian_nll_loss",
        "x, target, variance, full, eps",
        Lacks("a variance that broadcasts", lambda a: a.variance.shape != a.x.shape),
    ),
    "binary_cross_entropy": _loss(
        "binary_cross_entropy", "x, target, weight, with_logits=False", _FEWER_WEIGHTS
    ),
    "binary_cross_entropy_with_logits": _loss(
        "binary_cross_entropy", "x, target, weight", _FEWER_WEIGHTS, lacks("pos_weight", source="")
    ),
    "nll_loss": _loss("nll_loss", "x, target, axis=1", _IGNORED, _CLASS_WEIGHTS, UNCHECKED),
    "cross_entropy": _loss(
        "cross_entropy",
        "x, target, axis=1, label_smoothing=label_smoothing",
        *(_IGNORED, _CLASS_WEIGHTS, _FULL_SMOOTHING, UNCHECKED),
    ),
    "soft_cross_entropy": _loss(
        "cross_entropy",
        "x, target, axis=1, label_smoothing=label_smoothing",
        *(_CLASS_WEIGHTS, _FULL_SMOOTHING),
        NoGradient(
            "The targets sum to 1, which leaves their gradient open by a constant.",
            ("target",),
            source="mlx.nn.losses.cross_entropy, targets",
        ),
    ),
    "kl_div": _loss(
        "kl_div_loss",
        "x, target",
        Lacks("a mean over the batch", lambda a: a.reduction == "batchmean"),
        Convention(
            "Its target is always a logarithm, and it sums over the last axis before it reduces.",
            _summed_over_classes,
            source="mlx.nn.losses.kl_div_loss, description",
        ),
    ),
    "triplet_margin_loss": _loss(
        "triplet_loss",
        "x, positive, negative, p=p, margin=margin, eps=eps",
        lacks("swap", False, source=""),
        Convention(
            "`eps` is added to the sum of powers, not to each difference.",
            _triplets,
            source="mlx.nn.losses.triplet_loss, eps",
        ),
    ),
    "cosine_similarity": bind(
        "nn.losses.cosine_similarity_loss(x, y, axis, eps)",
        ONE_FLOOR.citing("mlx.nn.losses.cosine_similarity_loss, description"),
    ),
}
