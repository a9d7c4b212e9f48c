from tensorfuzz.backends.axis_bindings import (
    ALL_AXES,
    FLAT_WIDTHS,
    FLOAT_PADDING,
    IMAGE_MODE,
    IMAGE_PADDING,
    SPATIAL_WIDTHS,
    Calls,
)
from tensorfuzz.backends.binding import Accepts, Lacks, bind
from tensorfuzz.model.arguments import NOT_ONE

call = Calls("flow")

BINDINGS = {
    "reshape": call("reshape", "shape"),
    "flatten": call("flatten", "start, end"),
    "permute_dims": call("permute", "axes"),
    "swapaxes": call("swapaxes", "axis1, axis2"),
    "moveaxis": call("movedim", "source, destination", method=False),
    "expand_dims": call("unsqueeze", "axis"),
    "squeeze": call(
        "squeeze", "axis", Accepts("A dim whose length is not 1 is left as it is.", NOT_ONE)
    ),
    **{f"atleast_{n}d": bind(f"flow.atleast_{n}d(x)") for n in (1, 2, 3)},
    "flip": call("flip", f"{ALL_AXES} if axis is None else axis"),
    "roll": call("roll", "shift, axis"),
    "repeat": call(
        "repeat_interleave",
        "repeats, axis",
        Lacks("int32 repeats", lambda a: getattr(a.repeats, "dtype", None) == "int32"),
        Lacks(
            "a tensor of repeats without an axis",
            lambda a: a.axis is None and not isinstance(a.repeats, int),
        ),
    ),
    "tile": call("tile", "repetitions"),
    "broadcast_to": call("broadcast_to", "shape"),
    "pad": bind(
        f'F.pad(x, {FLAT_WIDTHS}, value=value) if mode == "constant"'
        f" else F.pad(x, {SPATIAL_WIDTHS}, {IMAGE_MODE})",
        IMAGE_PADDING,
        FLOAT_PADDING,
        Lacks(
            "this mode on these dims",
            lambda a: a.mode == "wrap" or (a.mode != "constant" and a.x.ndim > 4),
        ),
    ),
    "sliding_window_view": bind("x.unfold(range(x.ndim)[axis], size, step)"),
    "tril": call("tril", "k"),
    "triu": call("triu", "k", inplace=True),
    "diag": call("diag", "k"),
}
