from tensorfuzz.backends.axis_bindings import NO_CROPPING, NUMPY_MOVES, NUMPY_PAD, Calls
from tensorfuzz.backends.binding import Lacks, bind

call = Calls("jnp")

BINDINGS = {
    **{
        name: call(name, arguments, method=name in ("reshape", "swapaxes", "squeeze", "repeat"))
        for name, arguments in NUMPY_MOVES.items()
    },
    "permute_dims": bind(
        "jnp.permute_dims(x, axes)",
        Lacks(
            "negative axes",
            lambda a: a.form == "function" and min(a.axes) < 0,
            source="jax.numpy.permute_dims, axes",
        ),
        method="x.transpose(axes)",
    ),
    "flatten": bind("lax.collapse(x, range(x.ndim)[start], range(x.ndim)[end] + 1)"),
    "pad": bind(
        f"jnp.{NUMPY_PAD}", NO_CROPPING.citing("jax.numpy.pad, which follows numpy.pad, pad_width")
    ),
}
