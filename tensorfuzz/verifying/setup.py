"""What a worker is told of a case besides its tensors."""

from __future__ import annotations

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cloudpickle

# What a call asks for: the candidate's import, the ways to pair its weights, its construction, or
# its outputs.
IMPORT, PAIR, BUILD, FORWARD = "import", "pair", "build", "forward"


@dataclass(frozen=True, eq=False)
class Weight:
    """A parameter of the problem's model, or another tensor that it learns or draws."""

    name: str
    # The tensor that it starts as under any seed, such as ones. None for a random one.
    start: Any


class Holder(NamedTuple):
    """Where a candidate holds a weight."""

    name: str
    # The order of the weight's axes there. It may also be reshaped.
    axes: Sequence[int]
    # The weight is written as soon as the constructor has it, so that what the constructor derives
    # from it follows; and again afterwards, in case the constructor then initialises it.
    early: bool
    late: bool


@dataclass(frozen=True, kw_only=True)
class Setup:
    # The constructor's arguments, and the seed under which it runs.
    arguments: Sequence[Any]
    seed: int
    training: bool
    # Module-level values that the model reads and that have changed: in words as given, and now.
    globals: Mapping[str, tuple[str, Any]]
    # The names of the inputs, and the arguments of `forward` with "<name>" for each.
    names: Sequence[str]
    args: Sequence[Any]
    # These follow the inputs among the case's tensors.
    weights: Sequence[Weight]
    candidate: str = ""
    action: str = FORWARD
    pairing: Mapping[str, Holder] = field(default_factory=dict)
    gradients: bool = False
    # The same tensors are first passed with other values, which a cache may take for these.
    reuses_tensors: bool = False

    def text(self) -> str:
        return bytes(cloudpickle.dumps(self)).hex()


def read_setup(text: str) -> Setup:
    setup: Setup = pickle.loads(bytes.fromhex(text))
    return setup
