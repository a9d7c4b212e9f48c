"""Which of a framework's ops give views, and which give memory of their own."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Memory:
    """Without a `source` nothing is known of sharing, and so none is relied on or checked."""

    # Tensors can be written to. Otherwise an update gives a new tensor, and sharing cannot show.
    writable: bool = False
    # Where the framework documents its views. Every op that is not named below then allocates.
    source: str = ""
    views: frozenset[str] = frozenset()
    views_if_contiguous: frozenset[str] = frozenset()
    views_if_same_dtype: frozenset[str] = frozenset()
    # Ops for which it is left open.
    open: frozenset[str] = frozenset()

    def allocates(self, op: str) -> bool:
        sharing = (self.views, self.views_if_contiguous, self.views_if_same_dtype, self.open)
        return bool(self.source) and not any(op in some for some in sharing)
