from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.layer_notes import lacks

BINDINGS = {
    "cov": bind("jnp.cov(x, ddof=correction, aweights=weights)"),
    "corrcoef": bind("jnp.corrcoef(x)"),
    "gradient": bind(
        "jnp.gradient(x, spacing, axis=axis)",
        lacks("edge_order", 1, source="jax.numpy.gradient, edge_order"),
    ),
    "vdot": bind("jnp.vdot(x, y)"),
    "multi_dot": bind("jnp.linalg.multi_dot(xs)"),
}
