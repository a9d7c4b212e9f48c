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
    "mlx": (
        ".core",
        ".core.linalg",
        ".core.fft",
        ".core.fast",
        ".core.random",
        ".nn",
        ".nn.losses",
    ),
}


def public_functions(backend: Backend, python: str | None = None) -> list[list[str]]:
    """For each, all its full names. The framework is imported in another process."""
    python, program = python or sys.executable, Path(__file__).with_name("public_functions.py")
    root = backend.module.partition(".")[0] if backend.name in _NAMESPACES else backend.module
    namespaces = [root + inner for inner in _NAMESPACES.get(backend.name, [""])]
    # As a file, it would find this folder's packages in place of the frameworks.
    command = [python, "-c", program.read_text(encoding="utf-8"), *namespaces]
    ran = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if f"No module named {root!r}" in ran.stderr:
        raise UsageError(f"In {python}, {missing_message(backend)}")
    if ran.returncode:
        cause = ran.stderr.strip().rpartition("\n")[2]
        raise UsageError(f"{backend.name} could not be listed in {python}: {cause}")
    return [line.split() for line in ran.stdout.splitlines() if line.startswith(f"{root}.")]


def without_an_op(backend: Backend, functions: list[list[str]]) -> list[str]:
    """Those with no last name that is a bound op's, or an attribute in a binding."""
    sources = (source for binding in backend.ops.values() for source in binding.forms.values())
    used = {*backend.ops, *re.findall(r"\.(\w+)", " ".join(sources))}
    return [each[0] for each in functions if used.isdisjoint(n.rpartition(".")[2] for n in each)]
