"""How the random ops are bound. Each runtime's `four_draws` seeds the framework and calls them."""

from __future__ import annotations

from typing import Any

from tensorfuzz.backends.binding import Accepts, Binding, Convention, Lacks, Note, bind
from tensorfuzz.model.arguments import FIT, NEGATIVE_SIZE
from tensorfuzz.model.limit import Limit

EMPTY_RANGE = Accepts("it permutes arange(n), which is then empty", NEGATIVE_SIZE)
ONE_DISTRIBUTION = Lacks("one row of weights only", lambda a: len(a.x) > 1)


def modulo_bias(source: str) -> Limit:
    """For integers that are a remainder of 32 or 64 random bits."""

    def is_wide(a: Any) -> bool:
        count = a.high - a.low
        return bool(count & (count - 1) and count > 2 ** (54 if "64" in a.dtype else 22))

    return Limit("the bias of a remainder", is_wide, lambda _, m: m.symptom == FIT, source=source)


def returning(dtype: str, source: str) -> Convention:
    return Convention(f"the result is {dtype}", returns=(dtype,) * 4, source=source)


def sampled(call: str, *notes: Note, state: str = "") -> Binding:
    """`state` names the generator or the key that `call` uses, if it is not a global one."""
    return bind(f"four_draws(seed, lambda {state}: {call})".replace("lambda :", "lambda:"), *notes)
