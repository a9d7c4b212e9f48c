"""The table of rules: how each NumPy function rounds, and its derivative. Importing fills it."""

from tensorfuzz.oracle.rules import bessel, elementwise, linalg, movement, selection, special, sums  # noqa: F401
