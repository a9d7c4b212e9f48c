from tensorfuzz.backends.binding import Binding, Lacks, bind
from tensorfuzz.backends.layer_notes import NO_WINDOWS, lacks

_EXPLICIT = Lacks(
    "explicit padding only in 2 dims",
    lambda a: a.padding != "same" and len(a.padding) != 2 and any(a.padding),
)
_CONV = bind(
    "convolve_channels_first(x, weight, bias, stride, padding, dilation)",
    _EXPLICIT.citing("tf.nn.convolution, padding"),
    NO_WINDOWS.citing("tf.nn.convolution, Returns"),
    Lacks(
        "strides and dilations together only in 2 dims",
        lambda a: len(a.stride) != 2 and max(a.stride) > 1 and max(a.dilation) > 1,
        source="tf.nn.convolution, strides",
    ),
)
_CONV_TRANSPOSE = bind(
    "deconvolve_channels_first(x, weight, bias, stride, padding, output_padding, dilation)",
    _EXPLICIT.citing("tf.nn.conv_transpose, padding"),
    lacks("groups", 1, source="tf.nn.conv_transpose, signature"),
)


def _pool(function: str) -> Binding:
    return bind(
        f"channels_first(tf.nn.{function}(channels_last(x), kernel_size, stride,"
        " window_padding(padding)))",
        lacks("ceil_mode", False, source=f"tf.nn.{function}, signature"),
        NO_WINDOWS.citing("tf.nn.pool, Returns"),
    )


def _adaptive(kind: str, n: int) -> Binding:
    size = "output_size[0]" if n == 1 else "output_size"
    return bind(f"tf.keras.ops.adaptive_{kind}_pool(x, {size}, 'channels_first')")


BINDINGS = {
    "conv1d": _CONV,
    "conv2d": _CONV,
    "conv3d": _CONV.noting(lacks("groups", 1, source="tf.nn.conv3d, filters")),
    **{f"conv_transpose{n}d": _CONV_TRANSPOSE for n in (1, 2, 3)},
    **{
        f"max_pool{n}d": _pool(f"max_pool{n}d").noting(
            lacks("dilation", 1, source=f"tf.nn.max_pool{n}d, signature"),
            *[_EXPLICIT.citing("tf.nn.max_pool3d, padding")] * (n == 3),
        )
        for n in (1, 2, 3)
    },
    **{
        f"avg_pool{n}d": _pool(f"avg_pool{n}d").noting(
            lacks("padding", 0, source=f"tf.nn.avg_pool{n}d, padding")
        )
        for n in (1, 2, 3)
    },
    **{f"adaptive_avg_pool{n}d": _adaptive("average", n) for n in (1, 2, 3)},
    **{f"adaptive_max_pool{n}d": _adaptive("max", n) for n in (1, 2, 3)},
    "unfold": bind("tf.keras.ops.unfold(x, kernel_size, dilation, padding, stride)"),
    "interpolate": bind(
        "resize_channels_first(x, size, mode, align_corners)",
        lacks("scale_factor", source="tf.compat.v1.image.resize_bilinear, signature"),
        Lacks("only images", lambda a: a.x.ndim != 4, source="tf.raw_ops.ResizeBilinear, images"),
        Lacks(
            "cubic has other coefficients and borders",
            lambda a: a.mode == "bicubic",
            source="tf.image.resize, the list of methods",
        ),
        Lacks(
            "bilinear results are always float32",
            lambda a: a.mode == "bilinear" and a.x.dtype != "float32",
            source="tf.raw_ops.ResizeBilinear, Returns",
        ),
    ),
    "pixel_shuffle": bind(
        "channels_first(tf.nn.depth_to_space("
        "swap_channel_factors(channels_last(x), x.shape[1] // factor**2), factor))",
        Lacks(
            "a block size must be at least 2",
            lambda a: a.factor == 1,
            source="tf.nn.depth_to_space, block_size",
        ),
    ),
    "pixel_unshuffle": bind(
        "channels_first(swap_channel_factors("
        "tf.nn.space_to_depth(channels_last(x), factor), factor**2))",
        Lacks(
            "a block size must be at least 2",
            lambda a: a.factor == 1,
            source="tf.nn.space_to_depth, block_size",
        ),
    ),
}
