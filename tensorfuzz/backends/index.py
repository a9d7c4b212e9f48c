"""Which backends there are, and their support tables. It loads none of them, nor NumPy."""

from __future__ import annotations

import json
from functools import cache
from importlib import resources
from importlib.metadata import EntryPoint, entry_points
from typing import Any

BUILT_IN = ("numpy", "torch", "tensorflow", "oneflow", "paddle", "jax", "mlx", "array_api")


@cache
def plugins() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="tensorfuzz.backends")}


def backend_names() -> list[str]:
    return [*BUILT_IN, *sorted(plugins().keys() - set(BUILT_IN))]


@cache
def support_table(package: str) -> dict[str, Any]:
    """The support.json in a backend's package: a version, and the dtypes of each bound op."""
    path = resources.files(package) / "support.json"
    return json.loads(path.read_text()) if path.is_file() else {}
