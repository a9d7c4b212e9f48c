from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.layer_notes import float32_attributes, lacks, layer

_EPS = float32_attributes("eps")
# It always has a weight, which must be global if its input is.
_RMS = "nn.RMSLayerNorm(x.shape[-1], eps)"


def _plain(module: str) -> list[Lacks]:
    return [lacks(name, source=f"oneflow.nn.{module}, signature") for name in ("weight", "bias")]


BINDINGS = {
    "softmax": bind("F.softmax(x, axis)", method="x.softmax(axis)", module="nn.Softmax(axis)(x)"),
    "log_softmax": bind(
        "F.log_softmax(x, axis)", method="x.log_softmax(axis)", module="nn.LogSoftmax(axis)(x)"
    ),
    "glu": layer("glu", "GLU", "axis"),
    "prelu": bind("F.prelu(x, weight)"),
    "layer_norm": bind(
        "F.layer_norm(x, tuple(x.shape)[-dims:], weight, bias, eps)",
        Lacks(
            "it needs a batch dim",
            lambda a: a.x.ndim == a.dims,
            source="oneflow.nn.LayerNorm, Shape",
        ),
    ),
    "group_norm": bind(
        "nn.GroupNorm(groups, x.shape[1], eps, affine=False)(x)", *_plain("GroupNorm")
    ),
    "instance_norm": bind(
        "getattr(nn, f'InstanceNorm{x.ndim - 2}d')(x.shape[1], eps)(x)", *_plain("InstanceNorm1d")
    ),
    "rms_norm": bind(
        f"({_RMS}.to_global(x.placement, flow.sbp.broadcast) if x.is_global else {_RMS})(x)",
        lacks("weight", source="oneflow.nn.RMSLayerNorm, signature"),
        lacks("dims", 1, source="oneflow.nn.RMSLayerNorm, hidden_size"),
    ),
    "batch_norm": bind(
        "F.batch_norm(x, mean, variance, weight, bias, mean is None, eps=eps)", _EPS
    ),
    "normalize": bind("F.normalize(x, p, axis, eps)", _EPS),
    "embedding": bind("F.embedding(indices, weight, padding_idx)"),
}
