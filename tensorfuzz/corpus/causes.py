"""Folders that hold one cause each: a `cause.toml`, and the entries that show it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from tensorfuzz.corpus.files import read_limited
from tensorfuzz.model.cause import Cause, Cost

RECORD = "cause.toml"
_MAX_BYTES = 2**16
# Below the corpus: a backend's folder, and a cause's.
_DEPTH = 2


class _Record(msgspec.Struct):
    cost: Cost
    reason: str
    link: str = ""


def is_cause(folder: Path) -> bool:
    return os.path.lexists(folder / RECORD)


def cause_folders(folder: Path, depth: int = _DEPTH) -> Iterator[Path]:
    """Those below `folder`. Links are not followed, and hidden folders are left alone."""
    _, names, _ = next(os.walk(folder), (None, [], None))
    for inner in (folder / name for name in sorted(names) if not name.startswith(".")):
        if inner.is_symlink():
            continue
        if is_cause(inner):
            yield inner
        elif depth > 1:
            yield from cause_folders(inner, depth - 1)


def read_cause(folder: Path) -> Cause | None:
    """None for a folder with no record. Raises ValueError."""
    if not is_cause(folder):
        return None
    try:
        record = msgspec.toml.decode(read_limited(folder / RECORD, _MAX_BYTES), type=_Record)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise ValueError(f"the {RECORD} beside it is not valid: {error}") from None
    return Cause(folder.absolute().name, record.cost, record.reason, record.link)
