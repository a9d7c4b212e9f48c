from tensorfuzz.backends.axis_bindings import (
    ALL_AXES,
    FLAT_WIDTHS,
    FLOAT_PADDING,
    IMAGE_MODE,
    IMAGE_PADDING,
    SPATIAL_WIDTHS,
    Calls,
)
from tensorfuzz.backends.binding import Accepts, bind
from tensorfuzz.model.arguments import NOT_ONE

call = Calls("torch")

BINDINGS = {
    "reshape": call("reshape", "shape"),
    "flatten": call("flatten", "start, end"),
    "unflatten": call("unflatten", "axis, sizes"),
    "permute_dims": call("permute", "axes"),
    "swapaxes": call("swapaxes", "axis1, axis2"),
    "moveaxis": call("moveaxis", "source, destination"),
    "expand_dims": call("unsqueeze", "axis"),
    "squeeze": call(
        "squeeze",
        "*([] if axis is None else [axis])",
        Accepts("A dim whose length is not 1 is left as it is.", NOT_ONE),
    ),
    **{f"atleast_{n}d": bind(f"torch.atleast_{n}d(x)") for n in (1, 2, 3)},
    "flip": call(
        "flip", f"{ALL_AXES} if axis is None else [axis] if isinstance(axis, int) else axis"
    ),
    "roll": call("roll", "shift, () if axis is None else axis"),
    "rot90": call("rot90", "k, axes"),
    "repeat": call("repeat_interleave", "repeats, axis"),
    "tile": call("tile", "repetitions"),
    "broadcast_to": call("broadcast_to", "shape"),
    "pad": bind(
        f'F.pad(x, {FLAT_WIDTHS}, value=value) if mode == "constant"'
        f" else F.pad(x, {SPATIAL_WIDTHS}, {IMAGE_MODE})",
        IMAGE_PADDING,
        FLOAT_PADDING,
    ),
    "sliding_window_view": bind("x.unfold(axis, size, step)"),
    "tril": call("tril", "k", inplace=True, out=True),
    "triu": call("triu", "k", inplace=True, out=True),
    "diag": call("diag", "k", out=True),
    "diagflat": call("diagflat", "k"),
    "diag_embed": call("diag_embed", "k"),
}
