"""Where JAX keeps its elementwise ops."""

import numpy as np

from tensorfuzz.backends.binding import Binding, Lacks, bind

SAME_RANK = Lacks(
    "lax broadcasts only scalars and arrays of one rank",
    lambda a: len({np.ndim(a.x), np.ndim(a.y)} - {0}) > 1,
)


def each(namespace: str, arguments: str, *names: str) -> dict[str, Binding]:
    """Ops that have the catalogue's name in this namespace."""
    return {name: bind(f"{namespace}.{name}({arguments})") for name in names}


def operators(**symbols: str) -> dict[str, Binding]:
    return {
        name: bind(f"jnp.{name}(x, y)", operator=f"x {symbol} y")
        for name, symbol in symbols.items()
    }
