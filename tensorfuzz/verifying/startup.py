"""Starting quickly."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Pauses the garbage collector, which would scan PyTorch's modules again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
