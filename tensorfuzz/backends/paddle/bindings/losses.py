from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Convention, Undefined
from tensorfuzz.backends.layer_notes import ONE_FLOOR, float32_attributes, layer, loss


def _weighing_samples(
    cross_entropy: Any, x: Any, target: Any, weight: Any, reduction: str, label_smoothing: float
) -> Any:
    losses = cross_entropy(x, target, None, "none", label_smoothing)
    weights = np.ones(losses.shape)
    if weight is not None:
        shares = (1 - label_smoothing) * target + label_smoothing / x.shape[1]
        weights = np.moveaxis(shares, 1, -1) @ weight
    if reduction == "none":
        return (losses * weights)[..., None]
    return np.sum(losses * weights) / (np.sum(weights) if reduction == "mean" else 1)


def _counting_all_samples(
    cross_entropy: Any, x: Any, target: Any, weight: Any, ignore_index: int, reduction: str,
    label_smoothing: float,
) -> Any:  # fmt: skip
    if reduction == "mean" and weight is None and ignore_index < 0:
        return cross_entropy(x, target, None, ignore_index, "sum", label_smoothing) / target.size
    return cross_entropy(x, target, weight, ignore_index, reduction, label_smoothing)


def _has_no_weight(a: Any) -> bool:
    if a.weight is None or a.reduction != "mean":
        return False
    return not (np.moveaxis(a.target + a.label_smoothing, 1, -1) * a.weight).any()


BINDINGS = {
    "mse_loss": loss("mse_loss", "MSELoss"),
    "l1_loss": loss("l1_loss", "L1Loss"),
    "huber_loss": loss("smooth_l1_loss", "SmoothL1Loss", "delta").noting(
        float32_attributes("delta")
    ),
    "smooth_l1_loss": loss("smooth_l1_loss", "SmoothL1Loss", "delta=beta", "is_huber=False").noting(
        float32_attributes("beta")
    ),
    "binary_cross_entropy": loss("binary_cross_entropy", "BCELoss", "weight"),
    "binary_cross_entropy_with_logits": loss(
        "binary_cross_entropy_with_logits", "BCEWithLogitsLoss", "weight", "pos_weight"
    ),
    "kl_div": loss("kl_div", "KLDivLoss", "log_target"),
    "poisson_nll_loss": loss("poisson_nll_loss", "PoissonNLLLoss", "full"),
    "soft_margin_loss": loss("soft_margin_loss", "SoftMarginLoss"),
    "margin_ranking_loss": loss(
        "margin_ranking_loss", "MarginRankingLoss", "margin", tensors="x, y, target"
    ),
    "triplet_margin_loss": loss(
        "triplet_margin_loss",
        "TripletMarginLoss",
        *("margin", "p", "epsilon=eps", "swap"),
        tensors="x, positive, negative",
    ).noting(float32_attributes("eps")),
    "nll_loss": loss("nll_loss", "NLLLoss", "weight", "ignore_index"),
    "cross_entropy": loss(
        "cross_entropy",
        "CrossEntropyLoss",
        *("weight", "ignore_index", "label_smoothing"),
        tensors="x.moveaxis(1, -1), target",
    ).noting(
        Convention(
            "with a negative ignore_index, an unweighted mean counts every sample",
            _counting_all_samples,
            source="paddle.nn.functional.cross_entropy, ignore_index and step 2.3.1",
        )
    ),
    "soft_cross_entropy": loss(
        "cross_entropy",
        "CrossEntropyLoss",
        *("weight", "label_smoothing", "soft_label=True"),
        tensors="x.moveaxis(1, -1), target.moveaxis(1, -1)",
    ).noting(
        Convention(
            "soft labels weigh samples, and keep the dim of the classes",
            _weighing_samples,
            source="paddle.nn.functional.cross_entropy, steps 1.2 and 2.3.2, and Returns",
        ),
        Undefined(
            "a mean over no weight at all",
            _has_no_weight,
            source="paddle.nn.functional.cross_entropy, step 2.3.2",
        ),
    ),
    "cosine_similarity": layer("cosine_similarity", "CosineSimilarity", "axis, eps", "x, y").noting(
        ONE_FLOOR.citing("paddle.nn.functional.cosine_similarity, eps and its Python source"),
        float32_attributes("eps"),
    ),
    "pairwise_distance": layer(
        "pairwise_distance", "PairwiseDistance", "p, eps, keepdims", "x, y"
    ).noting(float32_attributes("eps")),
}
