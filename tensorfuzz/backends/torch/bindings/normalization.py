from typing import Any

import numpy as np

from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.layer_notes import with_dtype
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.model.limit import Limit


def _has_rounded_eps(a: Any, mismatch: Mismatch) -> bool:
    """True if the output is right for the float32 nearest to eps."""
    evidence: Any = mismatch.evidence
    if evidence.source != "output":
        return False
    axes = tuple(range(-a.dims, 0))
    centred = a.x - a.x.mean(axes, keepdims=True)
    variance = np.mean(centred**2, axes, keepdims=True)
    rounded, exact = (centred / np.sqrt(variance + e) for e in (float(np.float32(a.eps)), a.eps))
    shift = (rounded - exact) * (1 if a.weight is None else a.weight)
    error = evidence.got - evidence.expected - shift.flat[evidence.indices[0]]
    return bool(abs(error) <= evidence.bound)


_ONNX_EPS = Limit(
    "an eps rounded to float32, as ONNX holds it",
    lambda a: a.x.dtype == np.float64,
    _has_rounded_eps,
    source="ONNX specification, LayerNormalization, epsilon",
)

BINDINGS = {
    "softmax": with_dtype(
        bind(
            "F.softmax(x, axis)",
            method="x.softmax(axis)",
            module="nn.Softmax(axis)(x)",
            out="torch.softmax(x, axis, out=out)",
        )
    ),
    "log_softmax": with_dtype(
        bind(
            "F.log_softmax(x, axis)",
            method="x.log_softmax(axis)",
            module="nn.LogSoftmax(axis)(x)",
            out="torch.log_softmax(x, axis, out=out)",
        )
    ),
    "glu": bind("F.glu(x, axis)", module="nn.GLU(axis)(x)"),
    "prelu": bind("F.prelu(x, weight)", method="x.prelu(weight)"),
    "layer_norm": bind("F.layer_norm(x, x.shape[-dims:], weight, bias, eps)", _ONNX_EPS),
    "rms_norm": bind("F.rms_norm(x, x.shape[-dims:], weight, eps)"),
    "group_norm": bind("F.group_norm(x, groups, weight, bias, eps)"),
    "instance_norm": bind("F.instance_norm(x, weight=weight, bias=bias, eps=eps)"),
    "batch_norm": bind("F.batch_norm(x, mean, variance, weight, bias, mean is None, eps=eps)"),
    "normalize": bind("F.normalize(x, p, axis, eps)", out="F.normalize(x, p, axis, eps, out=out)"),
    "local_response_norm": bind(
        "F.local_response_norm(x, size, alpha, beta, k)",
        module="nn.LocalResponseNorm(size, alpha, beta, k)(x)",
    ),
    "embedding": bind("F.embedding(indices, weight, padding_idx)"),
    "scaled_dot_product_attention": bind(
        "F.scaled_dot_product_attention(query, key, value, mask, is_causal=is_causal, scale=scale,"
        " enable_gqa=bool(query.shape[1] != key.shape[1]))"
    ),
}
