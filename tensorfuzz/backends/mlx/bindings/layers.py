"""The layers of `mlx.nn`, and the fused kernels of `mlx.core.fast`."""

from dataclasses import replace
from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Binding, Lacks, Note, bind
from tensorfuzz.backends.layer_notes import float32_attributes, lacks
from tensorfuzz.backends.mlx.bindings.notes import UNCHECKED
from tensorfuzz.backends.stateful_bindings import BATCH_NORM, CONV

_AFFINE, _BIASED = "affine=weight is not None", "bias is not None"
_PARAMETERS = "weight=weight, bias=bias"
_MASK = "'causal' if is_causal else mask"
_HALF_AFFINE = Lacks(
    "a weight or a bias without the other", lambda a: (a.weight is None) != (a.bias is None)
)
_FIVE_DIMS = Lacks(
    "more than four dims", lambda a: a.x.ndim > 4, source="mlx.nn.BatchNorm, its error message"
)


def _rounds_scale(a: Any) -> bool:
    scale = a.query.shape[-1] ** -0.5 if a.scale is None else a.scale
    return a.query.dtype == np.float64 and float(np.float32(scale)) != scale


_FLOAT32_SCALE = replace(float32_attributes("scale"), when=_rounds_scale)


def _over_channels(name: str, arguments: str) -> Binding:
    layer = f"holding(nn.{name}({arguments}, eps=eps, {_AFFINE}), {_PARAMETERS})"
    return bind(
        f"channels_first({layer}(channels_last(x)))", _HALF_AFFINE.citing(f"mlx.nn.{name}, affine")
    )


def _recurrent(name: str, states: str, *notes: Note, options: str = "") -> Binding:
    layer = f"nn.{name}(w_ih[0].shape[1], hidden_size, bias{options})"
    return bind(
        f"run_recurrent({layer}, x, ({states}), (w_ih, w_hh, b_ih, b_hh), batch_first)",
        lacks("num_layers", 1, source=f"mlx.nn.{name}, signature"),
        lacks("bidirectional", False, source=f"mlx.nn.{name}, signature"),
        *notes,
    )


BINDINGS = {
    "layer_norm": bind(
        "mx.fast.layer_norm(x, weight, bias, eps)",
        lacks("dims", 1, source="mlx.core.fast.layer_norm, description"),
    ),
    "rms_norm": bind(
        "mx.fast.rms_norm(x, weight, eps)",
        lacks("dims", 1, source="mlx.core.fast.rms_norm, description"),
        Lacks(
            "a mean in float64: it is always taken in float32",
            lambda a: a.x.dtype == "float64",
            source="mlx.nn.RMSNorm, description",
        ),
    ),
    "scaled_dot_product_attention": bind(
        f"mx.fast.scaled_dot_product_attention(query, key, value, mask={_MASK},"
        " scale=query.shape[-1] ** -0.5 if scale is None else scale)",
        Lacks(
            "its causal mask aligns the last query with the last key",
            lambda a: a.is_causal and a.query.shape[2] != a.key.shape[2],
            source="mlx.core.fast.scaled_dot_product_attention, mask",
        ),
        _FLOAT32_SCALE,
    ),
    "layer_norm_layer": bind(
        f"holding(nn.LayerNorm(x.shape[-1], eps, {_AFFINE}), {_PARAMETERS})(x)",
        lacks("dims", 1, source="mlx.nn.LayerNorm, dims"),
    ),
    "group_norm": _over_channels("GroupNorm", "groups, x.shape[1], pytorch_compatible=True"),
    "instance_norm": _over_channels("InstanceNorm", "x.shape[1]"),
    "batch_norm": bind(
        "run_batch_norm(x, weight, bias, mean, variance, mean is None, eps=eps)[0]",
        _HALF_AFFINE.citing("mlx.nn.BatchNorm, affine"),
        _FIVE_DIMS,
    ),
    "batch_norm_layer": BATCH_NORM.noting(_FIVE_DIMS),
    "linear_layer": bind(f"holding(nn.Linear(*weight.shape[::-1], {_BIASED}), {_PARAMETERS})(x)"),
    "bilinear": bind(
        f"holding(nn.Bilinear(x.shape[1], y.shape[1], len(weight), {_BIASED}),"
        " weight=weight.swapaxes(1, 2), bias=bias)(x, y)"
    ),
    "conv_layer": CONV.noting(
        Lacks("padding by name", lambda a: a.padding == "same", source="mlx.nn.Conv2d, padding"),
        Lacks(
            "groups in three dims",
            lambda a: len(a.stride) == 3 and a.groups > 1,
            source="mlx.nn.Conv3d, signature",
        ),
    ),
    "embedding": bind(
        "mx.take(weight, indices, 0)",
        lacks("padding_idx", source="mlx.core.take, signature"),
        UNCHECKED,
    ),
    "embedding_layer": bind(
        "holding(nn.Embedding(*weight.shape), weight=weight)(indices)",
        lacks("padding_idx", source="mlx.nn.Embedding, signature"),
        UNCHECKED,
    ),
    "dropout": bind(
        "run_dropout(x, upstream, p, training, seed)",
        Lacks("a rate of 1", lambda a: a.p == 1, source="mlx.nn.Dropout, its error message"),
    ),
    "rnn": _recurrent(
        "RNN", "h0,", options=", mx.tanh if nonlinearity == 'tanh' else lambda h: mx.maximum(h, 0)"
    ),
    "gru": _recurrent("GRU", "h0,"),
    "lstm": _recurrent("LSTM", "h0, c0", lacks("proj_size", 0, source="mlx.nn.LSTM, signature")),
}
