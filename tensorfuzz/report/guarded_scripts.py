"""The parts of a repro script that make its call under the conditions that the failure needs."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from typing import Any

from tensorfuzz.backends.source import literal

_TRITON = (
    "arithmetic",
    "language",
    "libdevice",
    "patching",
    "schedule",
    "scope",
    "tuning",
    "watch",
)
# The script's definitions are quoted from these.
MODULES = ("tensorfuzz.guards", *(f"tensorfuzz.guards.triton.{name}" for name in _TRITON))
_Conditions = Mapping[str, Any]


def preamble(conditions: _Conditions, device: str) -> list[str]:
    if not conditions.get("triton"):
        return []
    interpreted = ['os.environ["TRITON_INTERPRET"] = "1"', "import triton.runtime.interpreter"]
    return interpreted if device == "cpu" else []


def guard(conditions: _Conditions, is_users: bool) -> str:
    allocating = "allocating" if is_users and not conditions.get("resizes") else "None"
    return f"guard = Guard(bytes_of, tensor_in, {allocating}, {literal(conditions.get('poison'))})"


def within(conditions: _Conditions, call: str) -> str:
    contexts = ["guard.calling()"] * (not conditions.get("spread"))
    if conditions.get("triton"):
        settings = literal(conditions.get("config", 0)), literal(conditions.get("order"))
        contexts.insert(0, f"TritonScope(guard.gap_masks(), {', '.join(settings)}) as scope")
    return f"with {', '.join(contexts)}:\n{textwrap.indent(call, '    ')}" if contexts else call


def comparison(conditions: _Conditions) -> list[str]:
    watched = " | (scope.watch.faults if scope.watch else {})" * bool(conditions.get("triton"))
    return [
        f"faults = guard.faults(){watched}",
        'got, expected = " ".join(faults.values()) or "no fault", "no fault"',
        "is_right = not faults",
    ]
