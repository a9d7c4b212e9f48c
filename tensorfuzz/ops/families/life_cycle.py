"""The life of a small model: a drawn sequence of steps, each predicted in NumPy.

The model is tanh(batch_norm(x @ weight)) * max(dropout(ones)). The last factor is 2 while dropout
is on and 1 while it is off, so the mode shows in the output although the output is not random.
`backends.life_cycle` says what each step does, and what is observed.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from hypothesis import strategies as st

from tensorfuzz.ops.catalogue import op
from tensorfuzz.ops.spec import Args, Slot
from tensorfuzz_strategies.domains import Domain

# The helpers of every backend build their model and optimizer with these.
_EPS, _NEW_SHARE, _RATE, _MOMENTUM = 0.125, 0.25, 0.125, 0.5
_SMALL = Domain(min=-2, max=2, edges=False)
_STEP = st.sampled_from(
    ["forward", "optimize", "optimize", "eval", "train", "other_batch", "to_static", "save", "load"]
)
_SIZES = st.integers(1, 4)


@dataclass
class _Model:
    # The weight of the linear layer, then the scale and shift of the norm.
    params: tuple
    unbiased: bool
    mean: Any
    variance: Any
    velocities: tuple = (0, 0, 0)
    training: bool = True

    def __call__(self, x: Any, optimize: bool = False) -> Any:
        weight, scale, shift = self.params
        hidden, mean, variance = x @ weight, self.mean, self.variance
        if self.training:
            mean = hidden.mean(0)
            variance = ((hidden - mean) ** 2).mean(0)
            estimate = variance * len(x) / (len(x) - self.unbiased)
            self.mean = (1 - _NEW_SHARE) * self.mean + _NEW_SHARE * mean
            self.variance = (1 - _NEW_SHARE) * self.variance + _NEW_SHARE * estimate
        deviation = np.sqrt(variance + _EPS)
        normed = (hidden - mean) / deviation
        squashed, gain = np.tanh(normed * scale + shift), 2 if self.training else 1
        if optimize:
            # The loss is the mean of the squared output.
            slope = 2 * gain**2 * squashed * (1 - squashed**2) / squashed.size
            pulled = slope * scale
            if self.training:
                pulled = pulled - pulled.mean(0) - normed * (pulled * normed).mean(0)
            self._descend(x.T @ (pulled / deviation), (slope * normed).sum(0), slope.sum(0))
        return squashed * gain

    def _descend(self, *grads: Any) -> None:
        self.velocities = tuple(_MOMENTUM * v + grad for v, grad in zip(self.velocities, grads))
        self.params = tuple(param - _RATE * v for param, v in zip(self.params, self.velocities))


def _predict(
    x: Any, other: Any, weight: Any, scale: Any, shift: Any, steps: tuple, unbiased: bool = True
) -> tuple:
    """With `unbiased`, the running variance is corrected for the size of the batch."""
    if min(len(x), len(other)) < 2 or not scale.shape == shift.shape == weight.shape[1:]:
        raise ValueError("the batches or the parameters do not fit the model")
    if not x.shape[1:] == other.shape[1:] == weight.shape[:1]:
        raise ValueError("the batches do not fit the weight")
    model = _Model((weight, scale, shift), unbiased, np.zeros(scale.shape), np.ones(scale.shape))
    saved, observed = None, []
    for step in steps:
        if step in ("train", "eval"):
            model.training = step == "train"
        elif step == "save":
            saved = replace(model, training=False)
        elif step == "load":
            if saved is None:
                raise ValueError("nothing has been saved")
            observed += [saved(x), saved(other)]
        elif step != "to_static":
            observed.append(model(other if step == "other_batch" else x, step == "optimize"))
    observed.append(model(x))
    return (*observed, *model.params, model.mean, model.variance)


def _shorter_lives(args: Args) -> Iterator[Args]:
    steps = args["steps"]
    return (args | {"steps": steps[:k] + steps[k + 1 :]} for k in range(len(steps)))


@op(
    "life_cycle",
    _predict,
    simpler=_shorter_lives,
    dtypes=("float32",),
    differentiable=False,
    eager_only=True,
    cost=12,
)
def _life_cycle(draw: st.DrawFn, dtype: str) -> Args:
    steps = draw(st.lists(_STEP, max_size=8))
    if "load" in steps and "save" not in steps[: steps.index("load")]:
        steps.insert(draw(st.integers(0, steps.index("load"))), "save")
    batch, features, units = 1 + draw(_SIZES), draw(_SIZES), draw(_SIZES)
    shapes = {
        "x": (batch, features),
        "other": (batch + draw(_SIZES), features),
        "weight": (features, units),
        "scale": (units,),
        "shift": (units,),
    }
    slots = {name: Slot(shape, dtype, _SMALL) for name, shape in shapes.items()}
    return {**slots, "steps": tuple(steps)}
