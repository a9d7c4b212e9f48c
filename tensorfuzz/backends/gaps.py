"""Which of a framework's public functions no op calls."""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.registry import missing_message
from tensorfuzz.model.errors import UsageError

_TORCH_LIKE = ("", ".nn.functional", ".linalg")
# Where a framework keeps its tensor functions, below its top-level module.
_NAMESPACES = {
    "torch": (*_TORCH_LIKE, ".fft", ".special", ".signal.windows"),
    "oneflow": _TORCH_LIKE,
    "paddle": (*_TORCH_LIKE, ".fft", ".signal"),
    "tensorflow": ("", ".math", ".linalg", ".nn", ".signal", ".image", ".bitwise", ".random"),
    "jax": (".numpy", ".numpy.linalg", ".numpy.fft", ".lax", ".nn", ".scipy.special", ".random"),
    "numpy": ("", ".linalg", ".fft"),
    "mlx": (".core", ".core.linalg", ".core.fft", ".core.fast", ".nn", ".nn.losses"),
}


def public_functions(backend: Backend, python: str | None = None) -> list[str]:
    """Their full names. The framework is imported in another process."""
    python, program = python or sys.executable, Path(__file__).with_name("public_functions.py")
    namespaces = [backend.module + inner for inner in _NAMESPACES.get(backend.name, [""])]
    # As a file, it would find this folder's packages in place of the frameworks.
    command = [python, "-c", program.read_text(encoding="utf-8"), *namespaces]
    ran = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if f"No module named {backend.module!r}" in ran.stderr:
        raise UsageError(f"In {python}, {missing_message(backend)}")
    if ran.returncode:
        cause = ran.stderr.strip().rpartition("\n")[2]
        raise UsageError(f"{backend.name} could not be listed in {python}: {cause}")
    return [line for line in ran.stdout.splitlines() if line.startswith(f"{backend.module}.")]


def without_an_op(backend: Backend, functions: list[str]) -> list[str]:
    """Those whose last name is neither that of a bound op, nor an attribute in a binding."""
    sources = (source for binding in backend.ops.values() for source in binding.forms.values())
    used = {*backend.ops, *re.findall(r"\.(\w+)", " ".join(sources))}
    return [name for name in functions if name.rpartition(".")[2] not in used]
