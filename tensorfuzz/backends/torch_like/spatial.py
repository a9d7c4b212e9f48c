"""Bindings for convolution, pooling and resampling."""

from tensorfuzz.backends.binding import Binding, bind
from tensorfuzz.backends.layer_notes import layer


def _in_dims(n: int) -> dict[str, Binding]:
    window = "kernel_size, stride, padding"
    return {
        f"conv{n}d": bind(f"F.conv{n}d(x, weight, bias, stride, padding, dilation, groups)"),
        f"conv_transpose{n}d": bind(
            f"F.conv_transpose{n}d("
            "x, weight, bias, stride, padding, output_padding, groups, dilation)"
        ),
        f"max_pool{n}d": layer(
            f"max_pool{n}d", f"MaxPool{n}d", f"{window}, dilation, ceil_mode=ceil_mode"
        ),
        f"avg_pool{n}d": layer(
            f"avg_pool{n}d", f"AvgPool{n}d", f"{window}, ceil_mode, count_include_pad"
        ),
        **{
            f"adaptive_{kind}_pool{n}d": layer(
                f"adaptive_{kind}_pool{n}d", f"Adaptive{kind.title()}Pool{n}d", "output_size"
            )
            for kind in ("avg", "max")
        },
    }


SPATIAL = {
    **{name: binding for n in (1, 2, 3) for name, binding in _in_dims(n).items()},
    "unfold": layer("unfold", "Unfold", "kernel_size, dilation, padding, stride"),
    "fold": layer("fold", "Fold", "output_size, kernel_size, dilation, padding, stride"),
    "interpolate": layer("interpolate", "Upsample", "size, scale_factor, mode, align_corners"),
}
POOLING_WITH_INDICES = {
    f"{function}{n}d_with_indices": layer(
        f"{function}{n}d", f"{module}{n}d", f"{options}, return_indices=True"
    )
    for function, module, options in (
        ("max_pool", "MaxPool", "kernel_size, stride, padding, dilation, ceil_mode=ceil_mode"),
        ("adaptive_max_pool", "AdaptiveMaxPool", "output_size"),
    )
    for n in (1, 2, 3)
}
