"""Taking complex numbers apart, and putting them together."""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorfuzz.ops.elementwise import ORDINARY, binary, unary
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import COMPLEX, FLOATING

_COMPLEX_FIRST = COMPLEX + FLOATING


def _from_parts(name: str, reference: Any, x: Domain, **traits: Any) -> None:
    parts = {"dtypes": ("float32", "float64"), "domains": (x, ORDINARY), "returns": "complex"}
    binary(name, reference, with_scalars=False, **parts | traits)


unary("real", np.real, dtypes=_COMPLEX_FIRST, returns="real", exact=True)
unary("imag", np.imag, dtypes=_COMPLEX_FIRST, returns="real", exact=True)
unary("conj", np.conj, dtypes=_COMPLEX_FIRST, exact=True)
unary("angle", np.angle, dtypes=_COMPLEX_FIRST, returns="real")
_from_parts("complex", lambda x, y: x + 1j * y, ORDINARY, exact=True)
_from_parts("polar", lambda x, y: x * np.exp(1j * y), Domain(min=0, edges=False))
