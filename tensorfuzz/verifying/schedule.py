"""Which values each size is tried with, and in what order."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.verifying.scaling import Size
from tensorfuzz.verifying.values import NEGATIVE, OWN, RECIPES, SIGNED

_HOSTILE = [name for name in RECIPES if name not in (OWN, SIGNED, NEGATIVE)]
# A size with a tensor of more elements is too dear for every kind of values.
_DEAR = 2**17
# The first rounds are run however long they take.
ESSENTIAL_ROUNDS = 2


class Round(NamedTuple):
    """One model at one size, which is called with each of several kinds of values."""

    size: Size
    seed: int
    values: Sequence[str]


def first_rounds(sizes: Sequence[Size], seed: int) -> list[Round]:
    """Every size with plain values, and then every kind of values at a small size with odd dims.

    So the first failure is the plainest one.
    """
    hostile = itertools.cycle(_HOSTILE)
    small = sizes[min(1, len(sizes) - 1)]
    plans = [(size, [OWN, SIGNED, NEGATIVE]) for size in sizes[:2]]
    plans += [(size, [SIGNED, NEGATIVE if n % 2 else OWN]) for n, size in enumerate(sizes[2:], 1)]
    plans.append((small, _HOSTILE if small.measure.largest <= _DEAR else _HOSTILE[:2]))
    plans += [(size, [next(hostile), next(hostile)]) for size in sizes[2:][-2:]]
    return [Round(size, stable_seed(seed, n), values) for n, (size, values) in enumerate(plans)]


def further_rounds(sizes: Sequence[Size], seed: int) -> Iterator[Round]:
    chooser = random.Random(seed)
    for size in itertools.cycle(sizes):
        yield Round(size, chooser.getrandbits(56), chooser.sample(list(RECIPES), 4))
