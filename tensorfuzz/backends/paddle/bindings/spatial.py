from dataclasses import replace
from typing import Any

from tensorfuzz.backends.binding import Binding, Lacks, Undefined, bind
from tensorfuzz.backends.layer_notes import lacks, layer

_X = "to_format(x, data_format)"


def _last_window_misses_the_input(a: Any) -> bool:
    for side, span, step, margin in zip(a.x.shape[2:], a.kernel_size, a.stride, a.padding):
        room = side + 2 * margin - span
        if a.ceil_mode and room + -room % step >= side + margin:
            return True
    return False


EMPTY_WINDOW = Undefined(
    "ceil_mode only rounds the output size up, so a last window may hold none of the input",
    _last_window_misses_the_input,
    source="paddle.nn.MaxPool2D, ceil_mode, as in AvgPool2D",
)


def _in_dims(n: int) -> dict[str, Binding]:
    space = ("L", "HW", "DHW")[n - 1]
    form = f"data_format='NC{space}' if data_format == 'channels_first' else 'N{space}C'"
    window = "list(kernel_size), list(stride), list(padding), ceil_mode=ceil_mode"
    size = "output_size[0]" if n == 1 else "output_size"

    def conv(function: str, options: str) -> Binding:
        call = f"F.{function}({_X}, weight, bias, stride, {options}, {form})"
        return bind(f"from_format({call}, data_format)")

    def pool(function: str, module: str, options: str) -> Binding:
        if n == 1:
            return layer(function, module, options)
        binding = layer(function, module, f"{options}, {form}", _X)
        forms = {name: f"from_format({call}, data_format)" for name, call in binding.forms.items()}
        return replace(binding, forms=forms)

    return {
        f"conv{n}d": conv(
            f"conv{n}d", "'SAME' if padding == 'same' else list(padding), dilation, groups"
        ),
        f"conv_transpose{n}d": conv(
            f"conv{n}d_transpose", "list(padding), output_padding, groups=groups, dilation=dilation"
        ),
        f"max_pool{n}d": pool(f"max_pool{n}d", f"MaxPool{n}D", window).noting(
            lacks("dilation", 1, source=f"paddle.nn.functional.max_pool{n}d, signature"),
            EMPTY_WINDOW,
        ),
        f"avg_pool{n}d": pool(
            f"avg_pool{n}d", f"AvgPool{n}D", f"{window}, exclusive=not count_include_pad"
        ).noting(EMPTY_WINDOW),
        f"adaptive_avg_pool{n}d": pool(f"adaptive_avg_pool{n}d", f"AdaptiveAvgPool{n}D", size),
        f"adaptive_max_pool{n}d": layer(f"adaptive_max_pool{n}d", f"AdaptiveMaxPool{n}D", size),
    }


_PATCHES = "kernel_sizes=kernel_size, strides=stride, paddings=list(padding), dilations=dilation"

BINDINGS = {
    **{name: binding for n in (1, 2, 3) for name, binding in _in_dims(n).items()},
    "unfold": layer("unfold", "Unfold", _PATCHES),
    "fold": layer("fold", "Fold", f"output_size, {_PATCHES}"),
    "interpolate": layer(
        "interpolate", "Upsample", "size, scale_factor, mode, bool(align_corners)"
    ).noting(
        Lacks(
            "no nearest-exact mode",
            lambda a: a.mode == "nearest-exact",
            source="paddle.nn.functional.interpolate, mode",
        ),
        Lacks(
            "no nearest mode in one dim",
            lambda a: a.mode == "nearest" and a.x.ndim == 3,
            source="paddle.nn.functional.interpolate, the description of nearest",
        ),
    ),
    "pixel_shuffle": layer("pixel_shuffle", "PixelShuffle", "factor"),
    "pixel_unshuffle": layer("pixel_unshuffle", "PixelUnshuffle", "factor"),
}
