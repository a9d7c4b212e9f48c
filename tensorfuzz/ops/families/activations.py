"""Activation functions. Each passes a NaN on, and takes its limit at an infinity."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from tensorfuzz.ops.elementwise import unary
from tensorfuzz.ops.formulas import also, uses
from tensorfuzz_strategies.numerics import INEXACT, REAL

_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805
_ALPHA = {"alpha": (1.0, 1.0, 0.5, 2.0, 0.1)}


def _gated(x: Any, gate: Any) -> Any:
    """x * gate, where a closed gate also stops an infinity."""
    return np.where(gate == 0, 0, x * gate)


unary("relu", lambda x: np.maximum(x, 0), dtypes=REAL, exact=True)
unary("relu6", lambda x: np.clip(x, 0, 6), exact=True)
unary(
    "hardtanh",
    lambda x, min_val, max_val: np.clip(x, min_val, max_val),
    attributes={"min_val": (*[-1.0] * 4, 0.0, -2.5, 0.1), "max_val": (*[1.0] * 4, 6.0, 0.3, 0.25)},
    exact=True,
)
unary(
    "leaky_relu",
    lambda x, negative_slope: np.where(x < 0, _gated(x, negative_slope), x),
    attributes={"negative_slope": (0.01, 0.25, 0.2, 0.0, 2.0, -0.5)},
)
unary(
    "threshold",
    lambda x, threshold, value: np.where(x <= threshold, value, x),
    attributes={"threshold": (1.0, 0.0, -0.5, 0.1), "value": (0.0, 20.0, -1.5, 0.1)},
    exact=True,
)


def _shrinkage(name: str, reference: Any, **traits: Any) -> None:
    def defined(a: Any) -> Any:
        # With lambd = 0 the flat piece is the single point 0, where a slope of 0 is as usual as 1.
        return a.derivative is None or a.lambd > 0 or a.x != 0

    lambd = {"lambd": (0.5, 0.5, 1.0, 0.0, 0.3, 4.0)}
    unary(name, reference, attributes=lambd, defined=defined, **traits)


_shrinkage("hardshrink", lambda x, lambd: np.where(np.abs(x) <= lambd, 0, x), exact=True)
_shrinkage("softshrink", lambda x, lambd: x - np.clip(x, -lambd, lambd))


def _hardsigmoid(x: Any) -> Any:
    return np.clip(x + 3, 0, 6) / 6


def _elu(x: Any, alpha: float, width: float = 1) -> Any:
    left = np.where(x > 0, 0, x)
    return np.where(x > 0, x, alpha * np.expm1(left if width == 1 else left / width))


unary("hardsigmoid", _hardsigmoid)
unary("hardswish", lambda x: _gated(x, _hardsigmoid(x)))
unary("elu", _elu, attributes=_ALPHA)
unary("celu", lambda x, alpha: _elu(x, alpha, alpha), attributes=_ALPHA)
unary("selu", lambda x: _SELU_SCALE * _elu(x, _SELU_ALPHA))


def _sigmoid(x: Any) -> Any:
    if not np.iscomplexobj(x):
        return special.expit(x)
    if uses("1 + tanh(x)"):
        return (1 + np.tanh(x / 2)) / 2
    is_negative = np.real(x) < 0
    small = np.exp(np.where(is_negative, x, -x))
    return np.where(is_negative, small, 1) / (1 + small)


def _log_one_plus_exp(x: Any) -> Any:
    return x + np.logaddexp(0, -x) if uses("x + softplus(-x)") else np.logaddexp(0, x)


def _softplus(x: Any, beta: float = 1.0, threshold: float | None = None) -> Any:
    """With a threshold, it is the identity where beta * x is above that."""
    smooth = np.where(beta * x > 1e300, x, _log_one_plus_exp(beta * x) / beta)
    return smooth if threshold is None else np.where(beta * x > threshold, x, smooth)


def _gelu(x: Any, approximate: bool) -> Any:
    if approximate:
        return _gated(x, _sigmoid(np.sqrt(8 / np.pi) * (x + 0.044715 * x**3)))
    return _gated(x, special.ndtr(x))


@also("x - tanh(x)", lambda x: x - np.tanh(x))
def _tanhshrink(x: Any) -> Any:
    # Lambert's continued fraction for tanh, with the x taken out, does not cancel near 0.
    rest = 0 * x
    for odd in range(21, 1, -2):
        rest = x * x / (odd + rest)
    return np.where(np.abs(x) < 1, x * rest / (1 + rest), x - np.tanh(x))


unary("sigmoid", _sigmoid, dtypes=INEXACT)
unary("log_sigmoid", lambda x: -_softplus(-x))
unary(
    "softplus",
    _softplus,
    attributes={
        "beta": (*[1.0] * 4, 2.0, 0.5, 10.0),
        "threshold": (*[None] * 6, 5.0, 1.0, 40.0),
    },
)
unary("softsign", lambda x: np.where(np.isinf(x), np.sign(x), x / (1 + np.abs(x))))
unary("silu", lambda x: _gated(x, _sigmoid(x)))
unary("mish", lambda x: _gated(x, np.tanh(_softplus(x))))
unary("gelu", _gelu, attributes={"approximate": (False, True)})
unary("tanhshrink", _tanhshrink)
