"""Convolutions, pooling and resizing. MLX has its channels last, so bindings move them."""

from typing import Any

from tensorfuzz.backends.binding import Binding, Lacks, Note, bind
from tensorfuzz.backends.layer_notes import lacks

_SAME = (
    "([d * (k - 1) // 2 for k, d in zip(weight.shape[2:], dilation)],"
    " [(d * (k - 1) + 1) // 2 for k, d in zip(weight.shape[2:], dilation)])"
)
_MODE = "'nearest' if align_corners is None else 'cubic' if mode == 'bicubic' else 'linear'"
_FACTORS = "scale_factor or tuple(new / old for new, old in zip(size, x.shape[2:]))"


def _spread(dims: int, *names: str) -> str:
    """Arguments that have a number for each dim. In one dim, MLX takes no tuple."""
    return ", ".join(f"{name}[0]" if dims == 1 else name for name in names)


def _ungrouped(name: str, dims: int, least_dims: int) -> list[Note]:
    return [lacks("groups", 1, source=f"mlx.core.{name}, Note")] * (dims >= least_dims)


def _conv(dims: int) -> Binding:
    name, tensors = f"conv{dims}d", "channels_last(x), channels_last(weight)"
    plain = f"mx.{name}({tensors}, {_spread(dims, 'stride', 'padding', 'dilation')}, groups)"
    same = f"mx.conv_general({tensors}, stride, {_SAME}, dilation, groups=groups)"
    return bind(
        f"channels_first({same} if padding == 'same' else {plain})",
        lacks("bias", source=f"mlx.core.{name}, signature"),
        *_ungrouped(name, dims, 3),
    )


def _conv_transpose(dims: int) -> Binding:
    name = f"conv_transpose{dims}d"
    options = _spread(dims, "stride", "padding", "dilation", "output_padding")
    tensors = "channels_last(x), transposed_weight(weight, groups)"
    return bind(
        f"channels_first(mx.{name}({tensors}, {options}, groups))",
        lacks("bias", source=f"mlx.core.{name}, signature"),
        *_ungrouped(name, dims, 2),
    )


def _pool(layer: str, *notes: Lacks) -> Binding:
    every = (lacks("ceil_mode", False, source=""), *notes)
    return bind(
        f"channels_first(nn.{layer}(kernel_size, stride, padding)(channels_last(x)))",
        *(note.citing(f"mlx.nn.{layer}, signature") for note in every),
    )


def _has_uneven_factor(a: Any) -> bool:
    factors = a.scale_factor or [new / old for new, old in zip(a.size, a.x.shape[2:])]
    return any(factor % 1 for factor in factors)


_COUNTS_PADDING = Lacks(
    "leaving the padding out of a mean", lambda a: any(a.padding) and not a.count_include_pad
)
_UNDILATED = lacks("dilation", 1, source="")

BINDINGS = {
    **{f"conv{n}d": _conv(n) for n in (1, 2, 3)},
    **{f"conv_transpose{n}d": _conv_transpose(n) for n in (1, 2, 3)},
    **{f"max_pool{n}d": _pool(f"MaxPool{n}d", _UNDILATED) for n in (1, 2, 3)},
    **{f"avg_pool{n}d": _pool(f"AvgPool{n}d", _COUNTS_PADDING) for n in (1, 2, 3)},
    "interpolate": bind(
        f"channels_first(unfused(nn.Upsample({_FACTORS}, {_MODE}, bool(align_corners)),"
        " channels_last(x)))",
        Lacks(
            "a factor that is no integer, for which it picks other pixels",
            _has_uneven_factor,
            source="mlx.nn.Upsample, Note",
        ),
    ),
}
