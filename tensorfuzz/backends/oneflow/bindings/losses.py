from tensorfuzz.backends.binding import Undefined
from tensorfuzz.backends.layer_notes import ONE_FLOOR, float32_attributes, layer, loss

BINDINGS = {
    "mse_loss": loss("mse_loss", "MSELoss"),
    "l1_loss": loss("l1_loss", "L1Loss"),
    "smooth_l1_loss": loss("smooth_l1_loss", "SmoothL1Loss", "beta").noting(
        float32_attributes("beta")
    ),
    "binary_cross_entropy": loss("binary_cross_entropy", "BCELoss", "weight").noting(
        Undefined(
            "a derivative at a probability of 0 or 1",
            lambda a: a.derivative and ((a.x == 0) | (a.x == 1)),
            source="oneflow.nn.BCELoss, Attention",
        )
    ),
    "binary_cross_entropy_with_logits": loss(
        "binary_cross_entropy_with_logits", "BCEWithLogitsLoss", "weight", "pos_weight"
    ),
    "kl_div": loss("kl_div", "KLDivLoss", "log_target"),
    "margin_ranking_loss": loss(None, "MarginRankingLoss", "margin", tensors="x, y, target"),
    "triplet_margin_loss": loss(
        "triplet_margin_loss",
        "TripletMarginLoss",
        *("margin", "p", "eps", "swap"),
        tensors="x, positive, negative",
    ).noting(float32_attributes("eps")),
    "nll_loss": loss(None, "NLLLoss", "weight", "ignore_index"),
    "cross_entropy": loss(
        "cross_entropy", "CrossEntropyLoss", "weight", "ignore_index", "label_smoothing"
    ),
    "soft_cross_entropy": loss("cross_entropy", "CrossEntropyLoss", "weight", "label_smoothing"),
    "cosine_similarity": layer("cosine_similarity", "CosineSimilarity", "axis, eps", "x, y").noting(
        ONE_FLOOR.citing("oneflow.nn.functional.cosine_similarity, the formula"),
        float32_attributes("eps"),
    ),
    "pairwise_distance": layer("pairwise_distance", "PairwiseDistance", "p, eps, keepdims", "x, y"),
}
