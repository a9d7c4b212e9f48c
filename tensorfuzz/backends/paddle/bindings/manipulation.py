from tensorfuzz.backends.axis_bindings import (
    ALL_AXES,
    FLOAT_PADDING,
    IMAGE_MODE,
    IMAGE_PADDING,
    NO_CROPPING,
    SPATIAL_WIDTHS,
    Calls,
)
from tensorfuzz.backends.binding import Accepts, bind
from tensorfuzz.model.arguments import NOT_ONE, UNKNOWN_BESIDE_ZERO

call = Calls("paddle")

BINDINGS = {
    "reshape": call(
        "reshape",
        "shape",
        Accepts(
            "A 0 copies the side of the input.",
            UNKNOWN_BESIDE_ZERO,
            source="paddle.reshape, description",
        ),
    ),
    "flatten": call("flatten", "start, end"),
    "unflatten": call("unflatten", "axis, sizes"),
    "permute_dims": call("transpose", "axes"),
    "swapaxes": call("swapaxes", "axis1, axis2"),
    "moveaxis": call("moveaxis", "source, destination"),
    "expand_dims": call("unsqueeze", "axis"),
    "squeeze": call(
        "squeeze",
        "axis",
        Accepts(
            "A dim whose length is not 1 is left as it is.",
            NOT_ONE,
            source="paddle.squeeze, description",
        ),
    ),
    **{f"atleast_{n}d": call(f"atleast_{n}d") for n in (1, 2, 3)},
    "flip": call("flip", f"{ALL_AXES} if axis is None else axis"),
    "roll": call("roll", "shift, axis"),
    "rot90": call("rot90", "k, axes"),
    "repeat": call("repeat_interleave", "repeats, axis"),
    "tile": call("tile", "repetitions"),
    "broadcast_to": call("broadcast_to", "shape"),
    "pad": bind(
        'F.pad(x, list(sum(pad_width, ())), value=value) if mode == "constant"'
        f" else F.pad(x, list({SPATIAL_WIDTHS}), {IMAGE_MODE})",
        IMAGE_PADDING.citing("paddle.nn.functional.pad, Note 3"),
        FLOAT_PADDING.citing("paddle.nn.functional.pad, value"),
        NO_CROPPING.citing("paddle.nn.functional.pad, pad"),
    ),
    "sliding_window_view": call("unfold", "axis, size, step"),
    "tril": call("tril", "k", inplace=True, out=True),
    "triu": call("triu", "k", inplace=True, out=True),
    **{name: call(name, "k") for name in ("diag", "diagflat")},
    "diag_embed": call("diag_embed", "k"),
}
