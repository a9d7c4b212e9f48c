"""How the random ops are bound. Each runtime's `four_draws` seeds the framework and calls them."""

from __future__ import annotations

from tensorfuzz.backends.binding import Accepts, Binding, Lacks, Note, bind
from tensorfuzz.model.arguments import NEGATIVE_SIZE

EMPTY_RANGE = Accepts("it permutes arange(n), which is then empty", NEGATIVE_SIZE)
ONE_DISTRIBUTION = Lacks("one row of weights only", lambda a: len(a.x) > 1)


def sampled(call: str, *notes: Note, state: str = "") -> Binding:
    """`state` names the generator or the key that `call` uses, if it is not a global one."""
    return bind(f"four_draws(seed, lambda {state}: {call})".replace("lambda :", "lambda:"), *notes)
