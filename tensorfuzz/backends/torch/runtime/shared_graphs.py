"""Building all of a graph's C++ kernels in one run of the compiler.

Inductor starts a new file after each library call, and a file costs most of a second however small
it is. A failure in a shared graph is repeated in a graph of its own, which is built as usual.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch


class _Unit:
    """Kernels that are compiled together when the first of them is called."""

    def __init__(self, build: Callable) -> None:
        self._build = build
        self._definitions: list[str] = []
        self._cases: list[str] = []
        self.entry: Callable | None = None

    def add(self, types: list[str], source: str) -> Callable:
        number = len(self._cases)
        self._definitions.append(f"#define kernel kernel_{number}\n{source}\n#undef kernel")
        arguments = ", ".join(f"({kind})words[{place}]" for place, kind in enumerate(types))
        self._cases.append(f"case {number}: return kernel_{number}({arguments});")
        return lambda *arguments: self._call(number, arguments)

    def _call(self, number: int, arguments: tuple) -> None:
        if self.entry is None:
            head = 'extern "C" void kernel(int64_t which, int64_t* words) { switch (which) {'
            source = "\n".join([*self._definitions, head, *self._cases, "}}"])
            self.entry = self._build(["int64_t", "int64_t*"], source)
        words = [one.data_ptr() if isinstance(one, torch.Tensor) else one for one in arguments]
        self.entry(number, torch.tensor(words, dtype=torch.int64))


@contextmanager
def shared_graph() -> Iterator[None]:
    """The context for a call that stands for many."""
    from torch._inductor.async_compile import AsyncCompile
    from torch._inductor.codecache import CppPythonBindingsCodeCache

    usual = AsyncCompile.cpp_pybinding
    units: list[_Unit] = []

    def deferred(compiler: Any, types: list[str], source: str) -> Callable:
        if not all(kind.endswith(("*", "int64_t")) for kind in types):
            return usual(compiler, types, source)
        if not units or units[-1].entry:
            units.append(_Unit(CppPythonBindingsCodeCache.load_pybinding))
        return units[-1].add(types, source)

    with patch.object(AsyncCompile, "cpp_pybinding", deferred):
        yield
