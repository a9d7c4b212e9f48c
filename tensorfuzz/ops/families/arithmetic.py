"""Arithmetic and comparisons."""

from __future__ import annotations

from typing import Any

import numpy as np
from tensorfuzz_strategies.domains import ANY, Domain
from tensorfuzz_strategies.numerics import ALL, BOOL, INEXACT, NUMERIC, REAL

from tensorfuzz.ops.elementwise import at_least, binary, flat, unary

NONZERO_DIVISOR = (ANY, Domain(nonzero=True))

for name in ("equal", "not_equal"):
    binary(name, getattr(np, name), dtypes=ALL, returns="bool", exact=True)
for name in ("less", "less_equal", "greater", "greater_equal"):
    binary(name, getattr(np, name), dtypes=REAL + BOOL, returns="bool", exact=True)

binary("add", np.add, dtypes=NUMERIC)
binary("subtract", np.subtract, dtypes=NUMERIC)
binary("multiply", np.multiply, dtypes=NUMERIC)
binary("divide", np.true_divide, dtypes=NUMERIC, returns="float")
binary(
    "pow",
    np.power,
    dtypes=NUMERIC,
    integer_domains=(ANY, Domain(min=0, max=70)),
    prefer=(at_least(0), None),
)


def _division(name: str, reference: Any, branch: Any) -> None:
    # One ULP, for a quotient or a sum that has more digits than the dtype.
    traits = {"exact": True, "ulps": 1, "branch": branch}
    binary(name, reference, dtypes=REAL, integer_domains=NONZERO_DIVISOR, **traits)


def _remainder_branch(remainder: Any) -> Any:
    def branch(at: Any, x: Any, y: Any) -> Any:
        quotient = np.rint((at.x - remainder(at.x, at.y)) / at.y)
        return (x - at.x) - quotient * (y - at.y)

    return branch


_division("floor_divide", np.floor_divide, lambda at, x, y: 0 * x + 0 * y)
_division("remainder", np.remainder, _remainder_branch(np.remainder))
_division("fmod", np.fmod, _remainder_branch(np.fmod))

unary("square", np.square, dtypes=NUMERIC)
unary("sqrt", np.sqrt, dtypes=INEXACT, prefer=at_least(0))
unary("floor", np.floor, exact=True, branch=flat)
unary("exp", np.exp, dtypes=INEXACT)
unary("tanh", np.tanh, dtypes=INEXACT)
