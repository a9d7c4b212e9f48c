"""Lengths of time, as users write them."""

import math
import re

from tensorfuzz.model.errors import UsageError

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d*\.\d+|\d+)\s*(d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?|$)\s*"


def parse_duration(text: str) -> float:
    """The seconds in "90", "2min", "8H", "1d 2h", "1h30" or "1:30:00"."""
    words, seconds = text.strip().lower(), 0.0
    if re.fullmatch(r"\d+:\d\d", words):
        raise UsageError(f"{text!r} may be hours or minutes. Write it like 1h30m or 1m30s.")
    words = re.sub(r"^(\d+):([0-5]\d):([0-5]\d)$", r"\1h\2m\3s", words)
    if re.fullmatch(f"(?:{_PART})+", words):
        # A last number without a unit takes the next smaller one.
        implied = "s"
        for count, name in re.findall(_PART, words):
            unit = name[:1] or implied
            seconds += float(count) * _UNITS[unit]
            implied = {"d": "h", "h": "m"}.get(unit, "s")
    if not 0 < seconds < math.inf:
        raise UsageError(f"{text!r} is not a length of time. Write it like 90s, 5m or 1h30m.")
    return seconds
