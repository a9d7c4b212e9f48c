from tensorfuzz.backends.axis_bindings import NO_PERIODIC, WINDOW_IN_DOUBLE
from tensorfuzz.backends.binding import bind

BINDINGS = {
    "kaiser": bind(
        "jnp.kaiser(length, beta)",
        NO_PERIODIC.citing("jax.numpy.kaiser, signature"),
        WINDOW_IN_DOUBLE.citing("jax.numpy.kaiser, signature"),
    ),
    "resize_antialiased": bind("jax.image.resize(x, (*x.shape[:2], *size), mode, antialias=True)"),
}
