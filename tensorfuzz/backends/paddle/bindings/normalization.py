from collections.abc import Callable
from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Convention, bind
from tensorfuzz.backends.layer_notes import float32_attributes, layer, with_dtype

_EPS = float32_attributes("eps")
_HEADS_LAST = ", ".join(f"{name}.transpose([0, 2, 1, 3])" for name in ("query", "key", "value"))


def _zero_padding(lookup: Callable, weight: Any, indices: Any, padding_idx: int | None) -> Any:
    rows = lookup(weight, indices, padding_idx)
    if padding_idx is None:
        return rows
    return np.where(indices[..., None] == padding_idx % len(weight), 0.0, rows)


BINDINGS = {
    "softmax": with_dtype(
        bind(
            "F.softmax(x, axis)",
            method="x.softmax(axis)",
            module="nn.Softmax(axis)(x)",
            inplace="F.softmax_(x, axis)",
            out="F.softmax(x, axis, out=out)",
        )
    ),
    "log_softmax": with_dtype(layer("log_softmax", "LogSoftmax", "axis")),
    "glu": layer("glu", "GLU", "axis"),
    "prelu": bind("F.prelu(x, weight)"),
    "layer_norm": bind(
        "F.layer_norm(x, x.shape[-dims:], flattened(weight), flattened(bias), eps)", _EPS
    ),
    "group_norm": bind(
        "F.group_norm(x, groups, epsilon=eps, weight=weight, bias=bias,"
        " data_format=('NCL', 'NCHW', 'NCDHW')[x.ndim - 3])",
        _EPS,
    ),
    "instance_norm": bind("F.instance_norm(x, weight=weight, bias=bias, eps=eps)", _EPS),
    "batch_norm": bind(
        "F.batch_norm(x, *running_statistics(x, mean, variance), weight, bias, mean is None,"
        " epsilon=eps)",
        _EPS,
    ),
    "normalize": bind("F.normalize(x, p, axis, eps)", _EPS),
    "local_response_norm": layer(
        "local_response_norm", "LocalResponseNorm", "size, alpha, beta, k"
    ).noting(float32_attributes("alpha")),
    "embedding": bind(
        "F.embedding(indices, weight, padding_idx)",
        Convention(
            "the padding row reads as zeros",
            _zero_padding,
            source="paddle.nn.functional.embedding, padding_idx",
        ),
    ),
    "scaled_dot_product_attention": bind(
        f"F.scaled_dot_product_attention({_HEADS_LAST}, mask, is_causal=is_causal, scale=scale)"
        ".transpose([0, 2, 1, 3])"
    ),
}
