"""Hypothesis strategies for tensors, usable in any `@given` test."""

from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.dtypes import devices, dtypes
from tensorfuzz_strategies.layouts import layouts
from tensorfuzz_strategies.recipes import Recipe, recipes
from tensorfuzz_strategies.shapes import axes, axis_tuples, broadcast_shapes, shapes
from tensorfuzz_strategies.signatures import Dim, signature_shapes
from tensorfuzz_strategies.tensors import scalars, tensors

__all__ = [
    "Dim",
    "Domain",
    "Recipe",
    "axes",
    "axis_tuples",
    "broadcast_shapes",
    "devices",
    "dtypes",
    "layouts",
    "recipes",
    "scalars",
    "shapes",
    "signature_shapes",
    "tensors",
]
