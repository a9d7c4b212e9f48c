import numpy as np

from tensorfuzz.backends.layer_notes import loss, with_eps

BINDINGS = {
    "multi_margin_loss": loss("multi_margin_loss", "MultiMarginLoss", "p", "margin", "weight"),
    "multilabel_margin_loss": loss("multilabel_margin_loss", "MultiLabelMarginLoss"),
    "multilabel_soft_margin_loss": loss(
        "multilabel_soft_margin_loss", "MultiLabelSoftMarginLoss", "weight"
    ),
    "cosine_embedding_loss": loss(
        "cosine_embedding_loss", "CosineEmbeddingLoss", "margin", tensors="x, y, target"
    ).noting(
        with_eps(
            float(np.float32(1e-12)),
            "1e-12, as a C float, is added to each squared norm",
            "torch.cosine_embedding_loss, EPSILON in its C++ source",
        )
    ),
    "gaussian_nll_loss": loss(
        "gaussian_nll_loss", "GaussianNLLLoss", "full", "eps", tensors="x, target, variance"
    ),
    "hinge_embedding_loss": loss("hinge_embedding_loss", "HingeEmbeddingLoss", "margin"),
}
