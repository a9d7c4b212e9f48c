"""Sharing a process with the user's own JAX code."""

import contextlib
from collections.abc import Iterator

import jax
import jax.experimental


@contextlib.contextmanager
def borrowed(wide: bool) -> Iterator[None]:
    """Have 64-bit dtypes only if they are needed, and afterwards leave JAX as it was."""
    before = jax.config.read("jax_enable_x64")
    # Before JAX 0.8 it was experimental.
    enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64
    try:
        with enable_x64(wide or before):
            yield
    finally:
        jax.config.update("jax_enable_x64", before)
