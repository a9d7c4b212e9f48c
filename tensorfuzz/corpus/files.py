"""Reading files that may be a stranger's, and writing files that are never seen half done."""

from __future__ import annotations

import os
import stat
import uuid
from pathlib import Path


def read_limited(path: Path, limit: int) -> bytes:
    """Raises ValueError, without reading, for a link, a pipe or a file of over `limit` bytes."""
    status = path.lstat()
    if stat.S_ISLNK(status.st_mode):
        raise ValueError("it is a link, and could lead out of the corpus")
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("it is not a plain file")
    if status.st_size > limit:
        raise ValueError(f"it is larger than {limit:,} bytes")
    with path.open("rb") as file:
        return file.read(status.st_size)


def write_atomically(path: Path, data: bytes, overwrite: bool = True) -> None:
    """Without `overwrite`, raises FileExistsError for all but the first of several writers."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if overwrite or not _link(temporary, path):
            temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _link(temporary: Path, path: Path) -> bool:
    try:
        os.link(temporary, path)
    except OSError:
        if os.path.lexists(path):
            raise FileExistsError(path) from None
        # Some file systems have no hard links. There the last writer wins, still with a whole file.
        return False
    return True
