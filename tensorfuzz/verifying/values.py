"""Inputs and weights for a problem, with other values than its own."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from tensorfuzz.verifying.problem import Instance, tensors_in
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.recipes import Recipe

OWN, SIGNED, NEGATIVE = "the problem's own values", "values of either sign", "negative values"
# A variance in one pass then loses every digit, and one in two passes keeps half.
_OFFSET, _MEAN = "a large mean with a small spread", 128
# Each by the words that a failure uses for it.
RECIPES: dict[str, Recipe] = {
    SIGNED: Recipe(),
    NEGATIVE: Recipe(distribution="negative"),
    "values up to 8 in size": Recipe(distribution="uniform"),
    "values in the hundreds": Recipe(exponent=7),
    "values near 0.001": Recipe(exponent=-10),
    "small integers": Recipe(distribution="integers"),
    "sorted rows": Recipe(distribution="ramp", exponent=2),
    "rows of different scales": Recipe(distribution="rows"),
    "one outlier": Recipe(distribution="outlier"),
    _OFFSET: Recipe(exponent=-3),
}
# As for `compare`.
_ORDINARY = Domain(min=-1e4, max=1e4, edges=False)
_DRAWS = {
    *(torch.rand, torch.randn, torch.rand_like, torch.randn_like, torch.normal),
    *(torch.Tensor.uniform_, torch.Tensor.normal_),
}


class _Redrawing(TorchFunctionMode):
    def __init__(self, values: str, positive: bool, seed: int) -> None:
        super().__init__()
        self._mean = _MEAN * (values == _OFFSET)
        self._recipe, self._positive, self._seed = RECIPES[values], positive, seed

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        if func in _DRAWS and result.ndim and result.is_floating_point():
            self._seed += 1
            recipe = replace(self._recipe, seed=self._seed)
            values = recipe.fill(tuple(result.shape), "float32", _ORDINARY) + self._mean
            result.detach().copy_(torch.from_numpy(np.abs(values) if self._positive else values))
        return result


def inputs_for(instance: Instance, values: str, seed: int, positive: bool) -> list[Any]:
    """What `get_inputs` gives when its random floats are of this kind of `values`.

    A structure that it builds from them, such as a symmetric matrix, is kept. Integers and masks
    are always the problem's own.
    """
    own = instance.inputs(seed)
    if values == OWN:
        return own
    with _Redrawing(values, positive, seed):
        redrawn = instance.inputs(seed)
    for old, new in zip(tensors_in(own), tensors_in(redrawn)):
        if old.is_floating_point() and old.shape == new.shape:
            old.data = new.data
    return own


def redrawn(start: Any, keeps_signs: bool, rng: np.random.Generator) -> Any:
    """Other values, of a like size, for a weight that is not random."""
    values = start.double().numpy()
    factors = rng.uniform(0.25, 1.75, values.shape)
    if not keeps_signs:
        factors = np.where(rng.random(values.shape) < np.where(values, 0.25, 0.5), -1, 1) * factors
    return torch.from_numpy(np.asarray(np.where(values, values, 0.5) * factors))
