from tensorfuzz.backends.binding import Accepts, Binding, Note
from tensorfuzz.backends.elementwise_notes import only
from tensorfuzz.backends.sampling_bindings import (
    EMPTY_RANGE,
    ONE_DISTRIBUTION,
    modulo_bias,
    returning,
    sampled,
)

_SHAPED = "shape, dtype_of(dtype)"


def _random(name: str, arguments: str, *notes: Note, then: str = "") -> Binding:
    """JAX has only the standard form of most distributions. `then` scales and shifts it."""
    return sampled(f"jax.random.{name}(key, {arguments}){then}", *notes, state="key")


BINDINGS = {
    "uniform": _random("uniform", f"{_SHAPED}, low, high"),
    "normal": _random("normal", _SHAPED, then=" * std + mean"),
    "truncated_normal": _random("truncated_normal", f"low, high, {_SHAPED}", then=" * std + mean"),
    "log_normal": _random(
        "lognormal", f"std, {_SHAPED}", only(mean=0.0, source="jax.random.lognormal, signature")
    ),
    "exponential": _random("exponential", _SHAPED, then=" / rate"),
    "geometric": _random(
        "geometric",
        "jnp.asarray(p, dtype_of(dtype)), shape",
        returning("int64", "jax.random.geometric, dtype"),
    ),
    "randint": _random(
        "randint",
        "shape, low, high, dtype_of(dtype)",
        Accepts(
            "it then gives `low`",
            "an empty range",
            source="jax.random.randint, a comment in its source",
        ),
        modulo_bias("jax.random.randint, note"),
    ),
    "randperm": _random(
        "permutation",
        "n",
        returning("int64", "jax.random.permutation, x"),
        EMPTY_RANGE.citing("jax.random.permutation, x"),
    ),
    "bernoulli": _random("bernoulli", "x", returning("bool", "jax.random.bernoulli, Returns")),
    "poisson": _random("poisson", "x", returning("int64", "jax.random.poisson, dtype")),
    "standard_gamma": _random("gamma", "x, dtype=x.dtype"),
    "multinomial": _random(
        "choice",
        "x.shape[1], (1, count), replacement, x[0]",
        ONE_DISTRIBUTION.citing("jax.random.choice, p"),
    ),
    "categorical": _random("categorical", "x, shape=(count, len(x))", then=".T"),
}
