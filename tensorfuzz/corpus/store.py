"""A corpus on disk: a folder with one JSON file for each entry."""

from __future__ import annotations

import os
import uuid
from dataclasses import dataclass
from pathlib import Path

from tensorfuzz_strategies.validation import unknown_name

from tensorfuzz.corpus.entry import dump_entry, load_entry
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Finding

DEFAULT_CORPUS = Path(".tensorfuzz/corpus")
MAX_ENTRY_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Entry:
    path: Path
    finding: Finding


@dataclass(frozen=True)
class Unreadable:
    path: Path
    cause: str

    def __str__(self) -> str:
        return f"Cannot use {self.path}: {self.cause}."


def read_entry(path: Path) -> Entry | Unreadable:
    def read(name: str, size: int) -> bytes:
        beside = path.with_name(f"{path.stem}.{name}")
        if beside.is_symlink() or not beside.is_file() or beside.stat().st_size != size:
            raise ValueError(
                f"its tensor {beside.name} is missing, a link, or not {size} bytes long"
            )
        return beside.read_bytes()

    try:
        if path.stat().st_size > MAX_ENTRY_BYTES:
            raise ValueError(f"it is larger than {MAX_ENTRY_BYTES} bytes")
        return Entry(path, load_entry(path.read_bytes(), read))
    except (OSError, ValueError) as error:
        return Unreadable(path, getattr(error, "strerror", None) or str(error))


def write_atomically(path: Path, data: bytes) -> None:
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


class Corpus:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        if self.folder.exists() and not self.folder.is_dir():
            raise UsageError(f"The corpus {self.folder} is not a folder.")

    def path(self, entry_id: str) -> Path:
        return self.folder / f"{entry_id}.json"

    def load(self, pattern: str = "*") -> tuple[list[Entry], list[Unreadable]]:
        read = [read_entry(path) for path in sorted(self.folder.glob(f"{pattern}.json"))]
        entries = [entry for entry in read if isinstance(entry, Entry)]
        return entries, [entry for entry in read if isinstance(entry, Unreadable)]

    def find(self, name: str) -> Entry | Unreadable:
        """The entry with this id, or in this file."""
        for path in (Path(name), self.path(name)):
            if path.is_file():
                return read_entry(path)
        known = [path.stem for path in self.folder.glob("*.json")]
        if not known:
            raise UsageError(f"There is no entry {name!r}: the corpus {self.folder} is empty.")
        raise UsageError(unknown_name("entry", name, known))

    def save(self, finding: Finding) -> Path:
        """Write an entry, tensors first, so that a reader never sees half of one."""
        text, files = dump_entry(finding)
        path = self.path(finding.id)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            for name, data in files.items():
                write_atomically(path.with_name(f"{path.stem}.{name}"), data)
            write_atomically(path, text)
        except OSError as error:
            raise UsageError(f"Cannot save {path}: {error.strerror}.") from None
        return path

    def remove(self, entry_id: str) -> None:
        for path in (self.path(entry_id), *self.folder.glob(f"{entry_id}.*.bin")):
            path.unlink(missing_ok=True)


def upstream_corpus() -> Corpus:
    """The curated findings: inside an installed copy, or at the top of a checkout."""
    installed = Path(__file__).with_name("upstream")
    return Corpus(installed if installed.is_dir() else Path(__file__).parents[2] / "corpus")
