from tensorfuzz.backends.layer_notes import layer, loss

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
    "cosine_similarity": layer("cosine_similarity", "CosineSimilarity", "axis, eps", "x, y"),
    "pairwise_distance": layer("pairwise_distance", "PairwiseDistance", "p, eps, keepdims", "x, y"),
}
