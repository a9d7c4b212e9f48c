from tensorfuzz.backends.axis_bindings import ALL_AXES, FLOAT_PADDING, Calls
from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.torch_like.manipulation import LENIENT_SQUEEZE, PAD, reshaping

call = Calls("flow")

BINDINGS = {
    **reshaping("flow"),
    "moveaxis": call("movedim", "source, destination", method=False),
    "squeeze": call("squeeze", "axis", LENIENT_SQUEEZE),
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
    "pad": PAD.noting(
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
