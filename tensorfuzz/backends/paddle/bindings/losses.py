from tensorfuzz.backends.layer_notes import float32_attributes, layer, loss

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
    ),
    "cosine_similarity": layer("cosine_similarity", "CosineSimilarity", "axis, eps", "x, y"),
    "pairwise_distance": layer(
        "pairwise_distance", "PairwiseDistance", "p, eps, keepdims", "x, y"
    ).noting(float32_attributes("eps")),
}
