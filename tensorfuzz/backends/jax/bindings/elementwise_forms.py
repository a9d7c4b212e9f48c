"""Where JAX keeps its elementwise ops."""

import numpy as np

from tensorfuzz.backends.binding import Binding, Lacks, Note, bind
from tensorfuzz.backends.elementwise_notes import WRAPPED_SCALAR

SAME_RANK = Lacks(
    "lax broadcasts only scalars and arrays of one rank",
    lambda a: len({np.ndim(a.x), np.ndim(a.y)} - {0}) > 1,
)
WRAPS = WRAPPED_SCALAR.citing("jax.numpy.promote_types, Examples")


def each(namespace: str, arguments: str, *names: str) -> dict[str, Binding]:
    """Ops that have the catalogue's name in this namespace."""
    return {name: bind(f"{namespace}.{name}({arguments})") for name in names}


def wrapping(*names: str) -> dict[str, Binding]:
    """Binary ops whose result changes when a Python integer is wrapped into the tensor's dtype."""
    return {name: bind(f"jnp.{name}(x, y)", WRAPS) for name in names}


def operators(*notes: Note, **symbols: str) -> dict[str, Binding]:
    return {
        name: bind(f"jnp.{name}(x, y)", *notes, operator=f"x {symbol} y")
        for name, symbol in symbols.items()
    }
