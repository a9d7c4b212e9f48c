from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.jax.bindings.elementwise_forms import SAME_RANK

BINDINGS = {
    "real": bind("jnp.real(x)", method="x.real"),
    "imag": bind("jnp.imag(x)", method="x.imag"),
    "conj": bind("jnp.conj(x)", method="x.conj()"),
    "angle": bind("jnp.angle(x)"),
    "complex": bind("lax.complex(x, y)", SAME_RANK.citing("jax.lax.complex, Args")),
}
