"""Writing the files that flags ask for."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from tensorfuzz.corpus.files import write_atomically
from tensorfuzz.model.errors import UsageError


def check_writable(path: Path) -> None:
    """Fail before a long run, not after it."""
    existing = next(place for place in (path, *path.absolute().parents) if place.exists())
    if (
        path.is_dir()
        or not os.access(existing, os.W_OK)
        or (existing != path and existing.is_file())
    ):
        raise UsageError(f"Cannot write {path}: {existing} is in the way, or is read-only.")


def _can_be_replaced(path: Path) -> bool:
    """False for a link such as /dev/stdout, a pipe, a mounted file or a read-only folder."""
    if not os.path.lexists(path):
        return True
    plain = path.is_file() and not path.is_symlink()
    return plain and os.access(path.parent, os.W_OK) and not os.path.ismount(path)


def write_text(path: Path, text: str) -> None:
    """A plain file is written whole or not at all."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if _can_be_replaced(path):
            write_atomically(path, text.encode())
        else:
            path.write_bytes(text.encode())
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def write_json(path: Path | None, data: Any) -> None:
    if path is not None:
        write_text(path, json.dumps(data, indent=2) + "\n")
