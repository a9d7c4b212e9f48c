from tensorfuzz.backends.axis_bindings import ALL_AXES, Calls
from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.torch_like.manipulation import LENIENT_SQUEEZE, PAD, reshaping

call = Calls("torch")

BINDINGS = {
    **reshaping("torch"),
    "unflatten": call("unflatten", "axis, sizes"),
    "moveaxis": call("moveaxis", "source, destination"),
    "squeeze": call("squeeze", "*([] if axis is None else [axis])", LENIENT_SQUEEZE),
    "flip": call(
        "flip", f"{ALL_AXES} if axis is None else [axis] if isinstance(axis, int) else axis"
    ),
    "roll": call("roll", "shift, () if axis is None else axis"),
    "rot90": call("rot90", "k, axes"),
    "repeat": call("repeat_interleave", "repeats, axis"),
    "pad": PAD,
    "sliding_window_view": bind("x.unfold(axis, size, step)"),
    "tril": call("tril", "k", inplace=True, out=True),
    "triu": call("triu", "k", inplace=True, out=True),
    "diag": call("diag", "k", out=True),
    "diagflat": call("diagflat", "k"),
    "diag_embed": call("diag_embed", "k"),
}
