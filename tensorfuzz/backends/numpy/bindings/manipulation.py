from tensorfuzz.backends.axis_bindings import NO_CROPPING, NUMPY_MOVES, NUMPY_PAD, Calls
from tensorfuzz.backends.binding import Lacks, bind

call = Calls("np")

BINDINGS = {
    **{
        name: call(name, arguments, method=name in ("reshape", "swapaxes", "squeeze", "repeat"))
        for name, arguments in NUMPY_MOVES.items()
    },
    "permute_dims": bind("np.permute_dims(x, axes)", method="x.transpose(axes)"),
    "pad": bind(f"np.{NUMPY_PAD}", NO_CROPPING.citing("numpy.pad, pad_width")),
    "sliding_window_view": bind(
        "np.lib.stride_tricks.sliding_window_view(x, size, axis)",
        Lacks(
            "a step",
            lambda a: a.step != 1,
            source="numpy.lib.stride_tricks.sliding_window_view, signature",
        ),
    ),
}
