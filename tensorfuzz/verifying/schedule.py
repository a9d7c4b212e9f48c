"""Which values each size is tried with, and in what order."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.verifying.scaling import Size
from tensorfuzz.verifying.values import NEGATIVE, OWN, RECIPES, SIGNED

_HOSTILE = [name for name in RECIPES if name not in (SIGNED, NEGATIVE)]
# A size with a tensor of more elements is too dear for every kind of values.
_DEAR = 2**17


class Round(NamedTuple):
    """One model at one size, which is called with each of several kinds of values."""

    size: Size
    seed: int
    values: Sequence[str]
    # It is run however long that takes.
    is_essential: bool = False


def first_rounds(sizes: Sequence[Size], seed: int) -> list[Round]:
    """Every size with plain values, and then every kind of values at a small size with odd dims.

    So the first failure is the plainest one.
    """
    hostile = itertools.cycle(_HOSTILE)
    small = sizes[min(1, len(sizes) - 1)]
    is_dear = small.measure.largest > _DEAR
    plans = [(size, [OWN, SIGNED] if is_dear else [OWN, SIGNED, NEGATIVE]) for size in sizes[:2]]
    essential = len(plans)
    plans += [(size, [SIGNED, NEGATIVE if n % 2 else OWN]) for n, size in enumerate(sizes[2:], 1)]
    plans.append((small, [NEGATIVE, *_HOSTILE[:2]] if is_dear else _HOSTILE))
    plans += [(size, [next(hostile), next(hostile)]) for size in sizes[2:][-2:]]
    return [
        Round(size, stable_seed(seed, number), values, number < essential)
        for number, (size, values) in enumerate(plans)
    ]


def further_rounds(sizes: Sequence[Size], seed: int) -> Iterator[Round]:
    chooser = random.Random(seed)
    for size in itertools.cycle(sizes):
        yield Round(size, chooser.getrandbits(56), chooser.sample([OWN, *RECIPES], 4))
