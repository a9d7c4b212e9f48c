from tensorfuzz.backends.axis_bindings import ALL_AXES, IMAGE_PADDING, Calls
from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.torch_like.manipulation import LENIENT_SQUEEZE, PAD, reshaping

call = Calls("flow")

BINDINGS = {
    **reshaping("flow"),
    "moveaxis": call("movedim", "source, destination", method=False),
    "squeeze": call("squeeze", "axis", LENIENT_SQUEEZE.citing("oneflow.squeeze, description")),
    "flip": call("flip", f"{ALL_AXES} if axis is None else axis"),
    "roll": call("roll", "shift, axis"),
    "repeat": call("repeat_interleave", "repeats, axis"),
    "pad": PAD.noting(IMAGE_PADDING.citing("oneflow.nn.functional.pad, Padding mode")),
    "sliding_window_view": bind("x.unfold(range(x.ndim)[axis], size, step)"),
    "tril": call("tril", "k"),
    "triu": call("triu", "k", inplace=True),
    "diag": call("diag", "k"),
}
