"""One dim of a signature: a name, a size, or arithmetic on them such as `2*d` or `n-k+1`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache


@lru_cache(maxsize=1024)
def _products(term: str) -> tuple[tuple[int, tuple[str, ...]], ...]:
    """The parts of a sum, each as a signed number and the names that it is multiplied by."""
    products = []
    for part in re.split(r"(?=[+-])", term):
        factors = re.sub(r"^[+-]", "", part).split("*")
        number = math.prod(int(factor) for factor in factors if factor.isdecimal())
        names = tuple(factor for factor in factors if not factor.isdecimal())
        products.append((-number if part[:1] == "-" else number, names))
    return tuple(products)


@lru_cache(maxsize=1024)
def names_in(term: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for _, names in _products(term) for name in names))


def is_term(text: str) -> bool:
    return all(name.isidentifier() for name in names_in(text))


def size_of(term: str, sizes: Mapping[str, int]) -> int:
    """A name with no size counts as 1."""
    if term in sizes:
        return sizes[term]
    products = _products(term)
    return sum(n * math.prod(sizes.get(name, 1) for name in names) for n, names in products)


def solve(
    equations: Sequence[tuple[str, int]],
    allows: Callable[[str, int], bool],
    known: Mapping[str, int] | None = None,
) -> dict[str, int] | None:
    """Allowed sizes for the names that give each term its size, or None if there are none."""
    sizes, harder = dict(known or {}), []
    for term, size in equations:
        if not term.isidentifier():
            harder.append((term, size))
        elif sizes.setdefault(term, size) != size or not allows(term, size):
            return None
    if not harder:
        return sizes
    unknown = {term: [name for name in names_in(term) if name not in sizes] for term, _ in harder}
    (term, size), *rest = sorted(harder, key=lambda equation: len(unknown[equation[0]]))
    if not unknown[term]:
        return solve(rest, allows, sizes) if size_of(term, sizes) == size else None
    name, *others = unknown[term]
    at_0, at_1, at_2 = (size_of(term, sizes | {name: value}) for value in range(3))
    is_linear = not others and at_2 - at_1 == at_1 - at_0 != 0
    for value in [(size - at_0) // (at_1 - at_0)] if is_linear else [*range(1, size + 1), 0]:
        if value < 0 or not allows(name, value):
            continue
        if (solved := solve(harder, allows, sizes | {name: value})) is not None:
            return solved
    return None
