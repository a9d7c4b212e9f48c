"""The sorts of value that each argument of an op can take, for checking a saved call.

A sort is a short phrase, such as "int", "'mean'" or "tuple of None". `sorts.json` records those
that the catalogue's strategies draw; `python -m tests.catalogue.record_sorts` adds to it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping
from functools import cache
from importlib import resources
from typing import Any

from tensorfuzz.model.case import Tensor
from tensorfuzz.ops.spec import OpSpec, Slot
from tensorfuzz_strategies.numerics import ALL, BOOL, COMPLEX, FLOATING, INTEGER, kind_of

_KIND_NAMES = {FLOATING: "float", INTEGER: "integer", COMPLEX: "complex", BOOL: "bool"}
# No size or axis is drawn above this. As a size, a larger integer would exhaust memory.
_LARGEST_SIZE = 2**17
_FORMULA = re.compile(r"[A-Za-z,.>-]{0,64}")
TABLE = resources.files(__package__) / "sorts.json"


def tensor_sort(dtype: str) -> str:
    return f"{_KIND_NAMES[kind_of(dtype)]} tensor"


def sorts_of(value: Any, free_text: bool = False) -> set[str]:
    """The sort of a value and of everything in it. A string is a sort of its own."""
    if isinstance(value, Tensor | Slot):
        return {tensor_sort(value.dtype)}
    if isinstance(value, tuple | list):
        holder = type(value).__name__
        return {holder} | {f"{holder} of {s}" for item in value for s in sorts_of(item, free_text)}
    if isinstance(value, str):
        if free_text and _FORMULA.fullmatch(value):
            return {"formula"}
        return {"dtype name" if value in ALL else repr(value)}
    if isinstance(value, int) and abs(value) > _LARGEST_SIZE:
        return {"large int"}
    return {"None" if value is None else type(value).__name__}


@cache
def recorded_sorts() -> dict[str, Any]:
    """For each op, the lists of argument `names` that it draws, and the `sorts` of each name."""
    return dict(json.loads(TABLE.read_text()))


def argument_names(op: str) -> list[str]:
    """All that a built-in op's calls can have. None are on record for a user's op."""
    lists = recorded_sorts().get(op, {}).get("names", ())
    return list(dict.fromkeys(name for names in lists for name in names.split()))


def stray_argument(
    spec: OpSpec, args: Mapping[str, Any], record: Mapping[str, Any] | None = None
) -> str | None:
    """Why a catalogue op's strategy cannot draw these arguments, or None if it can."""
    if (record := record or recorded_sorts().get(spec.name)) is None:
        return f"the op has no record yet. Run: python -m tests.catalogue.record_sorts {spec.name}"
    if " ".join(args) not in record["names"]:
        return f"{spec.name} takes ({record['names'][0]}), not ({' '.join(args)[:200]})"
    for name, value in args.items():
        if cause := stray_sort(
            name, sorts_of(value, name in spec.free_text), record["sorts"][name]
        ):
            return cause
    return None


def stray_sort(name: str, sorts: set[str], allowed: Collection[str]) -> str | None:
    if stray := sorted(sorts - set(allowed)):
        return f"its argument {name} cannot be {stray[0][:80]}, only {', '.join(sorted(allowed))}"
    return None
