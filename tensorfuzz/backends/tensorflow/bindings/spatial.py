from tensorfuzz.backends.binding import Accepts, Binding, Lacks, bind
from tensorfuzz.backends.layer_notes import NO_WINDOWS, lacks
from tensorfuzz.model.arguments import LOW_RANK

_EXPLICIT = Lacks(
    "explicit padding only in 2 dims",
    lambda a: a.padding != "same" and len(a.padding) != 2 and any(a.padding),
)
_CONV = bind(
    "convolve_channels_first(x, weight, bias, stride, padding, dilation)",
    _EXPLICIT,
    NO_WINDOWS,
    Lacks(
        "strides and dilations together only in 2 dims",
        lambda a: len(a.stride) != 2 and max(a.stride) > 1 and max(a.dilation) > 1,
    ),
)
_CONV_TRANSPOSE = bind(
    "deconvolve_channels_first(x, weight, bias, stride, padding, output_padding, dilation)",
    _EXPLICIT,
    lacks("groups", 1),
)


def _pool(function: str) -> Binding:
    return bind(
        f"channels_first(tf.nn.{function}(channels_last(x), kernel_size, stride,"
        " window_padding(padding)))",
        lacks("ceil_mode", False),
        NO_WINDOWS,
    )


def _adaptive(kind: str, n: int) -> Binding:
    size = "output_size[0]" if n == 1 else "output_size"
    return bind(
        f"tf.keras.ops.adaptive_{kind}_pool(x, {size}, 'channels_first')",
        Accepts("One function pools in as many dims as its input has.", LOW_RANK),
    )


BINDINGS = {
    "conv1d": _CONV,
    "conv2d": _CONV,
    "conv3d": _CONV.noting(lacks("groups", 1)),
    **{f"conv_transpose{n}d": _CONV_TRANSPOSE for n in (1, 2, 3)},
    **{
        f"max_pool{n}d": _pool(f"max_pool{n}d").noting(_EXPLICIT, lacks("dilation", 1))
        for n in (1, 2, 3)
    },
    **{f"avg_pool{n}d": _pool(f"avg_pool{n}d").noting(lacks("padding", 0)) for n in (1, 2, 3)},
    **{f"adaptive_avg_pool{n}d": _adaptive("average", n) for n in (1, 2, 3)},
    **{f"adaptive_max_pool{n}d": _adaptive("max", n) for n in (1, 2, 3)},
    "unfold": bind("tf.keras.ops.unfold(x, kernel_size, dilation, padding, stride)", NO_WINDOWS),
    "interpolate": bind(
        "resize_channels_first(x, size, mode, align_corners)",
        lacks("scale_factor"),
        Lacks("only images", lambda a: a.x.ndim != 4),
        Lacks("cubic has other coefficients and borders", lambda a: a.mode == "bicubic"),
        Lacks(
            "bilinear results are always float32",
            lambda a: a.mode == "bilinear" and a.x.dtype != "float32",
        ),
    ),
    "pixel_shuffle": bind(
        "channels_first(tf.nn.depth_to_space("
        "swap_channel_factors(channels_last(x), x.shape[1] // factor**2), factor))",
        Lacks("a block size must be at least 2", lambda a: a.factor == 1),
    ),
    "pixel_unshuffle": bind(
        "channels_first(swap_channel_factors("
        "tf.nn.space_to_depth(channels_last(x), factor), factor**2))",
        Lacks("a block size must be at least 2", lambda a: a.factor == 1),
    ),
}
