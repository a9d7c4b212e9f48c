from tensorfuzz.backends.binding import Binding, Lacks, bind
from tensorfuzz.backends.layer_notes import NO_WINDOWS, lacks

_MARGINS = "[(p, p) for p in padding]"
_METHOD = "{'nearest-exact': 'nearest', 'bicubic': 'cubic-pytorch'}.get(mode, mode)"
_CONV = bind(
    f"lax.conv_general_dilated(x, weight, stride, 'SAME' if padding == 'same' else {_MARGINS},"
    " rhs_dilation=dilation, feature_group_count=groups)",
    lacks("bias", source="jax.lax.conv_general_dilated, signature"),
    NO_WINDOWS.citing("StableHLO specification, convolution, Constraints"),
)
_MAX_POOL = bind(
    "lax.reduce_window(x, -np.inf, lax.max, (1, 1, *kernel_size), (1, 1, *stride),"
    " [(p, p) for p in (0, 0, *padding)], window_dilation=(1, 1, *dilation))",
    lacks("ceil_mode", False, source="jax.lax.reduce_window, signature"),
    NO_WINDOWS.citing("StableHLO specification, reduce_window, Constraints"),
)


def _conv_transpose(space: str) -> Binding:
    return bind(
        "lax.conv_transpose(x, weight, stride,"
        " transposed_margins(weight.shape[2:], padding, output_padding, dilation), dilation,"
        f" ('NC{space}', 'OI{space}', 'NC{space}'), transpose_kernel=True)",
        lacks("bias", source="jax.lax.conv_transpose, signature"),
        lacks("groups", 1, source="jax.lax.conv_transpose, signature"),
    )


BINDINGS = {
    **{f"conv{n}d": _CONV for n in (1, 2, 3)},
    **{f"conv_transpose{n}d": _conv_transpose("DHW"[-n:]) for n in (1, 2, 3)},
    **{f"max_pool{n}d": _MAX_POOL for n in (1, 2, 3)},
    "unfold": bind(
        f"lax.collapse(lax.conv_general_dilated_patches(x, kernel_size, stride, {_MARGINS},"
        " rhs_dilation=dilation), 2)",
        NO_WINDOWS.citing("StableHLO specification, convolution, Constraints"),
    ),
    "interpolate": bind(
        f"jax.image.resize(x, (*x.shape[:2], *size), {_METHOD}, antialias=False)",
        lacks("scale_factor", source="jax.image.resize, signature"),
        Lacks(
            "no aligned corners", lambda a: a.align_corners, source="jax.image.resize, signature"
        ),
        Lacks(
            "its one nearest mode reads centres",
            lambda a: a.mode == "nearest",
            source="jax.image.resize, the list of methods",
        ),
    ),
}
