"""The closed vocabulary of triggers. Each tag is also the text that an entry and an id hold."""

from __future__ import annotations

import re
from enum import Enum, StrEnum
from functools import lru_cache

from tensorfuzz_strategies.numerics import DTYPES


class Need(StrEnum):
    """A tag that has no parameter."""

    NAN = "has NaN"
    INFINITY = "has infinity"
    NEGATIVE_ZERO = "has negative zero"
    SUBNORMAL = "has subnormal"
    HUGE = "has huge"
    TINY = "has tiny"
    ZERO = "has zero"
    NEGATIVE = "has negative"
    LARGE = "has large"
    SMALL = "has small"
    INTEGER_EXTREME = "has integer extreme"

    FLOATING = "floating"
    HALF = "half"
    INTEGER = "integer"
    UNSIGNED = "unsigned"
    NARROW_INTEGER = "narrow integer"
    COMPLEX = "complex"

    STRIDED = "strided"
    TRANSPOSED = "transposed"
    SLICED = "sliced"
    PADDED = "padded"
    OFFSET = "offset"
    CHANNELS_LAST = "channels_last"
    EXPANDED = "expanded"
    ONE_STORAGE = "inputs in one storage"

    EMPTY = "empty"
    ZERO_DIM = "0-d"
    BROADCAST = "broadcast"
    SCALAR = "Python scalar"
    SCALAR_OUT_OF_RANGE = "scalar out of range"
    UNDEFINED = "an undefined result"

    DERIVATIVE = "derivative"
    FROZEN_INPUT = "an input that needs no gradient"
    CONSTANT = "constant operand"
    FREE_BATCH = "free batch dim"
    EARLIER_CALLS = "earlier calls"
    VMAP = "vmap"
    AUTOCAST = "autocast"
    AUTOCAST_OFF = "autocast turned off"

    # It holds for every case. In a trigger it says that the mode fails so without the op too.
    ANY_OP = "any op"
    # It holds for a failure that has been seen not to repeat.
    INTERMITTENT = "intermittent"


class Sort(Enum):
    """A kind of tag with parameters, by how it is written. `Sort.SIZE(32)` makes one."""

    # The class of an exception, and never its message.
    RAISES = "raises {}"
    SYMPTOM = "symptom: {}"
    # In a program: which kinds of statement feed which.
    FLOW = "flow: {}"
    SIZE = "size >= {}"
    OPTION = "option {}={}"
    UNUSUAL = "{}!={}"
    SETTING = "{}={}"
    AMONG = "{} among the {}"
    DERIVATIVE = "{} derivative"
    FORM = "{} form"
    DEVICE = "on {}"
    DTYPE = "{}"
    # From a later version's entry. It holds for no case.
    UNKNOWN = "{!s}"

    def __call__(self, *parameters: object) -> Fact:
        return _fact(self, self.value.format(*parameters))


class Fact(str):
    """A tag with parameters."""

    sort: Sort


Tag = Need | Fact
_PATTERNS = {
    sort: re.compile(re.escape(sort.value).replace(r"\{\}", ".*"), re.DOTALL)
    for sort in Sort
    if sort not in (Sort.DTYPE, Sort.UNKNOWN)
}


@lru_cache(4096)
def _fact(sort: Sort, text: str) -> Fact:
    fact = Fact(text)
    fact.sort = sort
    return fact


@lru_cache(4096)
def read_tag(text: str) -> Tag:
    if text in tuple(Need):
        return Need(text)
    sorts = (sort for sort, pattern in _PATTERNS.items() if pattern.fullmatch(text))
    return _fact(next(sorts, Sort.DTYPE if text in DTYPES else Sort.UNKNOWN), str(text))


def is_of(tag: Tag, *sorts: Sort) -> bool:
    return isinstance(tag, Fact) and tag.sort in sorts


def is_symptom(tag: Tag) -> bool:
    """True for a tag that tells of the failure, and not of the call."""
    return is_of(tag, Sort.SYMPTOM, Sort.RAISES)
