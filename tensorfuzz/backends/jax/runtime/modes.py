"""JAX's compiler. `staging` says what a mode is."""

from collections.abc import Callable
from typing import Any

import jax


def as_constant(tensor: Any) -> Callable:
    return lambda: tensor


def jit(graph: Callable, examples: list, free: list[bool], **options: Any) -> Callable:
    # Compiled ahead of time, it cannot run op by op, as `jax.disable_jit` would have it.
    return jax.jit(graph).lower(*examples).compile(compiler_options=options or None)
