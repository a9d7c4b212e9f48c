"""Help with a mistyped name."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


def unknown_name(what: str, name: str, known: Iterable[str]) -> str:
    """A message for a mistyped name, with the nearest ones."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name, names, n=3, cutoff=0.5 if len(names) <= 20 else 0.3)
    hint = f"Did you mean {', '.join(nearest)}?" if nearest else f"Known: {', '.join(names[:20])}."
    return f"Unknown {what} {name!r}. {hint}"
