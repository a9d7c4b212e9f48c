from tensorfuzz.backends.binding import Binding, Lacks, bind
from tensorfuzz.backends.layer_notes import NO_WINDOWS, lacks

_MARGINS = "[(p, p) for p in padding]"
_OTHER_KERNELS = ("nearest", "bicubic")
_CONV = bind(
    f"lax.conv_general_dilated(x, weight, stride, 'SAME' if padding == 'same' else {_MARGINS},"
    " rhs_dilation=dilation, feature_group_count=groups)",
    lacks("bias"),
    NO_WINDOWS,
)
_MAX_POOL = bind(
    "lax.reduce_window(x, -np.inf, lax.max, (1, 1, *kernel_size), (1, 1, *stride),"
    " [(p, p) for p in (0, 0, *padding)], window_dilation=(1, 1, *dilation))",
    lacks("ceil_mode", False),
    NO_WINDOWS,
    Lacks(
        "no reverse mode for a dilated window",
        lambda a: a.derivative in ("reverse", "second") and max(a.dilation) > 1,
    ),
)


def _conv_transpose(space: str) -> Binding:
    return bind(
        "lax.conv_transpose(x, weight, stride,"
        " transposed_margins(weight.shape[2:], padding, output_padding, dilation), dilation,"
        f" ('NC{space}', 'OI{space}', 'NC{space}'), transpose_kernel=True)",
        lacks("bias"),
        lacks("groups", 1),
    )


BINDINGS = {
    **{f"conv{n}d": _CONV for n in (1, 2, 3)},
    **{f"conv_transpose{n}d": _conv_transpose("DHW"[-n:]) for n in (1, 2, 3)},
    **{f"max_pool{n}d": _MAX_POOL for n in (1, 2, 3)},
    "unfold": bind(
        f"lax.collapse(lax.conv_general_dilated_patches(x, kernel_size, stride, {_MARGINS},"
        " rhs_dilation=dilation), 2)",
        NO_WINDOWS,
    ),
    "interpolate": bind(
        "jax.image.resize(x, (*x.shape[:2], *size), mode.removesuffix('-exact'), antialias=False)",
        lacks("scale_factor"),
        Lacks("no aligned corners", lambda a: a.align_corners),
        Lacks("nearest reads centres, and cubic has a = -0.5", lambda a: a.mode in _OTHER_KERNELS),
    ),
}
