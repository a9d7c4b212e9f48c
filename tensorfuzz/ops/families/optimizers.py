"""Optimizers, as ops from parameters and a sequence of gradients to the final parameters.

`grads[i]` stacks the gradients of `params[i]`, one for each step. `groups`, if not None, gives
each parameter a group of its own: a factor for the learning rate, and a weight decay.
The rules are PyTorch's. Keywords with defaults select what other frameworks document instead.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import define
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.shapes import shapes

# A rule takes the hyperparameters, and gives a function from a gradient to the next update.
Update = Callable[[Any], Any]
_ORDINARY = Domain(min=-1e4, max=1e4, edges=False)


def _held(value: float, like: Any) -> Any:
    """A hyperparameter as a kernel holds it: rounded, which 1 - 0.999 magnifies."""
    return np.ones_like(like, shape=()) * value


def _towards(average: Any, value: Any, decay: float) -> Any:
    return average + (value - average) * (1 - _held(decay, value))


def _sgd(momentum: float, nesterov: bool) -> Update:
    velocity = 0

    def update(grad: Any) -> Any:
        nonlocal velocity
        velocity = momentum * velocity + grad if momentum else grad
        return grad + momentum * velocity if nesterov else velocity

    return update


def _adam(beta1: float, beta2: float, eps: float, amsgrad: bool, eps_hat: bool = False) -> Update:
    """`eps_hat` adds eps before the second moment is corrected for its bias."""
    mean = square = peak = steps = 0

    def update(grad: Any) -> Any:
        nonlocal mean, square, peak, steps
        mean, square = _towards(mean, grad, beta1), _towards(square, grad * grad, beta2)
        peak, steps = np.maximum(peak, square) if amsgrad else square, steps + 1
        correction = np.sqrt(1 - _held(beta2, grad) ** steps)
        spread = (np.sqrt(peak) + eps * (1 if eps_hat else correction)) / correction
        return mean / (1 - _held(beta1, grad) ** steps) / spread

    return update


def _root(square: Any, eps: float, eps_under_root: bool) -> Any:
    return np.sqrt(square + eps) if eps_under_root else np.sqrt(square) + eps


def _rmsprop(
    alpha: float, eps: float, momentum: float, centered: bool, eps_under_root: bool = False
) -> Update:
    mean = square = 0
    accelerate = _sgd(momentum, nesterov=False)

    def update(grad: Any) -> Any:
        nonlocal mean, square
        mean, square = _towards(mean, grad, alpha), _towards(square, grad * grad, alpha)
        variance = square - mean * mean if centered else square
        return accelerate(grad / _root(variance, eps, eps_under_root))

    return update


def _adagrad(eps: float, initial_accumulator_value: float, eps_under_root: bool = False) -> Update:
    total = initial_accumulator_value

    def update(grad: Any) -> Any:
        nonlocal total
        total = total + grad * grad
        return grad / _root(total, eps, eps_under_root)

    return update


def _descend(
    rule: Callable[..., Update],
    params: list,
    grads: list,
    lr: float,
    weight_decay: float,
    groups: tuple | None,
    decoupled: bool = False,
    **hyperparameters: Any,
) -> Iterator[Any]:
    """`decoupled` decay shrinks the parameter itself; the other kind adds to its gradient."""
    settings = groups or [(1, weight_decay)] * len(params)
    for param, sequence, (factor, decay) in zip(params, grads, settings, strict=True):
        if sequence.shape != (len(grads[0]), *param.shape):
            raise ValueError("each parameter needs one gradient for each step")
        update, rate = rule(**hyperparameters), lr * factor
        for step in range(len(sequence)):
            grad = sequence[step, ...]
            if decay and decoupled:
                param = param - rate * decay * param
            elif decay:
                grad = grad + decay * param
            param = param - rate * update(grad)
        yield param


def _numbers(*usual: float, low: float, high: float) -> st.SearchStrategy[float]:
    return st.one_of(st.sampled_from(usual), st.floats(low, high).map(lambda x: float(f"{x:.2g}")))


_RATES = _numbers(0.125, 0.001, 0.01, 1.0, 0.0, low=1e-5, high=2)
_DECAYS = st.one_of(st.just(0.0), _numbers(0.125, 0.01, low=1e-4, high=0.5))
_MOMENTA = _numbers(0.0, 0.9, 0.0, 0.5, low=0.01, high=0.99)
_EPS = _numbers(1e-8, 0.0, 1e-7, 0.0, 1e-3, low=1e-10, high=0.5)
_FACTORS = st.sampled_from([1.0, 0.5, 2.0, 0.125])
_STEPS = st.sampled_from([1, 2, 3, 2, 3, 4, 5, 12])
_SHAPES = shapes(min_dims=1, max_dims=2, min_side=1, max_side=40)
_COUNTS = st.sampled_from([1, 1, 2])


def _arguments(
    hyperparameters: Mapping[str, st.SearchStrategy[Any]], draw: st.DrawFn, dtype: str
) -> Args:
    def number(strategy: st.SearchStrategy[Any]) -> Any:
        # Many frameworks hold hyperparameters in float32, whatever the parameters' dtype.
        value = draw(strategy)
        narrow = dtype == "float64" and isinstance(value, float)
        return float(np.float32(value)) if narrow else value

    sizes, steps = [draw(_SHAPES) for _ in range(draw(_COUNTS))], draw(_STEPS)
    args = {
        "params": [Slot(shape, dtype, prefer=_ORDINARY) for shape in sizes],
        "grads": [Slot((steps, *shape), dtype, prefer=_ORDINARY) for shape in sizes],
        "lr": number(_RATES),
        "weight_decay": number(_DECAYS),
        "groups": None,
    }
    if draw(st.sampled_from([False, False, True])):
        args["groups"] = tuple((draw(_FACTORS), number(_DECAYS)) for _ in sizes)
    args |= {name: number(strategy) for name, strategy in hyperparameters.items()}
    if args.get("nesterov") and not args["momentum"]:
        args["momentum"] = 0.5
    return args


def _single_parameters(args: Args) -> Iterator[Args]:
    for k in range(len(args["params"])) if len(args["params"]) > 1 else ():
        yield args | {
            key: args[key] and args[key][k : k + 1] for key in ("params", "grads", "groups")
        }


def _optimizer(
    name: str,
    rule: Callable[..., Update],
    decoupled: bool = False,
    **hyperparameters: st.SearchStrategy[Any],
) -> None:
    define(
        name,
        lambda decoupled=decoupled, **args: tuple(_descend(rule, decoupled=decoupled, **args)),
        partial(_arguments, hyperparameters),
        dtypes=("float32", "float64"),
        defined=lambda call: not getattr(call, "nesterov", False) or call.momentum > 0,
        differentiable=False,
        eager_only=True,
        cost=3,
        simpler=_single_parameters,
        switches={"groups": None, "weight_decay": 0.0, "momentum": 0.0, "eps": 0.0},
    )


_ADAM = {
    "beta1": _numbers(0.9, 0.5, 0.0, low=0.01, high=0.99),
    "beta2": _numbers(0.999, 0.99, 0.5, low=0.1, high=0.99),
    "eps": _EPS,
    "amsgrad": st.booleans(),
}
_optimizer("sgd", _sgd, False, momentum=_MOMENTA, nesterov=st.booleans())
_optimizer("adam", _adam, False, **_ADAM)
_optimizer("adamw", _adam, True, **_ADAM)
_optimizer(
    "rmsprop",
    _rmsprop,
    alpha=_numbers(0.9, 0.99, 0.5, low=0.1, high=0.99),
    eps=_EPS,
    momentum=_MOMENTA,
    centered=st.booleans(),
)
_optimizer(
    "adagrad", _adagrad, eps=_EPS, initial_accumulator_value=st.sampled_from([0.0, 0.1, 0.5, 4.0])
)
