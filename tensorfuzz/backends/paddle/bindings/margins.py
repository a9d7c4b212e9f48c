from tensorfuzz.backends.layer_notes import loss, with_eps

BINDINGS = {
    "multi_margin_loss": loss("multi_margin_loss", "MultiMarginLoss", "p", "margin", "weight"),
    "multilabel_margin_loss": loss("multi_label_margin_loss", "MultiLabelMarginLoss"),
    "multilabel_soft_margin_loss": loss(
        "multi_label_soft_margin_loss", "MultiLabelSoftMarginLoss", "weight"
    ),
    "cosine_embedding_loss": loss(
        "cosine_embedding_loss", "CosineEmbeddingLoss", "margin", tensors="x, y, target"
    ).noting(
        with_eps(
            1e-11,
            "1e-11 is added to each squared norm",
            "paddle.nn.functional.cosine_embedding_loss, its Python source",
        )
    ),
    "gaussian_nll_loss": loss(
        "gaussian_nll_loss", "GaussianNLLLoss", "full", "epsilon=eps", tensors="x, target, variance"
    ),
    "hinge_embedding_loss": loss("hinge_embedding_loss", "HingeEmbeddingLoss", "margin"),
}
