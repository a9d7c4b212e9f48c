from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Undefined
from tensorfuzz.backends.layer_notes import layer, loss


def _differentiates_a_clamp(a: Any) -> bool:
    norms = (np.linalg.norm(v.astype(float), axis=a.axis) for v in (a.x, a.y))
    return a.derivative is not None and any(((n > 0) & (n < a.eps)).any() for n in norms)


_CLAMP = Undefined("the clamp is left out of the gradient on purpose", _differentiates_a_clamp)

BINDINGS = {
    "mse_loss": loss("mse_loss", "MSELoss"),
    "l1_loss": loss("l1_loss", "L1Loss"),
    "huber_loss": loss("huber_loss", "HuberLoss", "delta"),
    "smooth_l1_loss": loss("smooth_l1_loss", "SmoothL1Loss", "beta"),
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
        *("margin", "p", "eps", "swap"),
        tensors="x, positive, negative",
    ),
    "nll_loss": loss("nll_loss", "NLLLoss", "weight", "ignore_index"),
    "cross_entropy": loss(
        "cross_entropy", "CrossEntropyLoss", "weight", "ignore_index", "label_smoothing"
    ),
    "soft_cross_entropy": loss("cross_entropy", "CrossEntropyLoss", "weight", "label_smoothing"),
    "cosine_similarity": layer("cosine_similarity", "CosineSimilarity", "axis, eps", "x, y").noting(
        _CLAMP
    ),
    "pairwise_distance": layer("pairwise_distance", "PairwiseDistance", "p, eps, keepdims", "x, y"),
}
