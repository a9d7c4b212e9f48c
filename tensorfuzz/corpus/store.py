"""A corpus on disk: one JSON file for each entry, in the folder itself or in a cause's."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from tensorfuzz.corpus.causes import cause_folders, is_cause, read_cause
from tensorfuzz.corpus.entry import dump_entry, load_entry, with_triage
from tensorfuzz.corpus.files import read_limited, write_atomically
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Finding
from tensorfuzz_strategies.spelling import unknown_name

DEFAULT_CORPUS = Path(".tensorfuzz/corpus")
MAX_ENTRY_BYTES = 4 * 2**20
# Of all the tensors that lie beside one entry, counted each time that it refers to one.
MAX_TENSOR_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Entry:
    path: Path
    finding: Finding


@dataclass(frozen=True)
class Unreadable:
    path: Path
    cause: str

    def __str__(self) -> str:
        return f"Cannot use {self.path}: {self.cause.rstrip('.')}."


def _beside(path: Path, name: str) -> Path:
    return path.with_name(f"{path.stem}.{name}")


def read_entry(path: Path) -> Entry | Unreadable:
    allowance = MAX_TENSOR_BYTES

    def read(name: str, size: int) -> bytes:
        nonlocal allowance
        if (allowance := allowance - size) < 0:
            raise ValueError(f"its tensors take more than {MAX_TENSOR_BYTES:,} bytes")
        beside = _beside(path, name)
        try:
            data = read_limited(beside, size)
        except (OSError, ValueError) as error:
            raise ValueError(f"its tensor {beside.name}: {_why(error)}") from None
        if len(data) != size or not hashlib.sha256(data).hexdigest().startswith(Path(name).stem):
            raise ValueError(f"its tensor {beside.name} is cut short or damaged")
        return data

    try:
        finding = load_entry(read_limited(path, MAX_ENTRY_BYTES), read)
        if (cause := read_cause(path.parent)) is not None:
            reason, link = finding.reason or cause.reason, finding.link or cause.link
            finding = replace(finding, cause=cause, reason=reason, link=link)
        return Entry(path, finding)
    except (OSError, ValueError) as error:
        return Unreadable(path, _why(error))


def _why(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def _sorted_out(read: Iterable[Entry | Unreadable]) -> tuple[list[Entry], list[Unreadable]]:
    entries: list[Entry] = []
    unreadable: list[Unreadable] = []
    for item in read:
        if isinstance(item, Entry):
            entries.append(item)
        else:
            unreadable.append(item)
    return entries, unreadable


class Corpus:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        if self.folder.exists() and not self.folder.is_dir():
            raise UsageError(f"The corpus {self.folder} is not a folder.")

    @cached_property
    def _under_causes(self) -> list[Path]:
        return [path for folder in cause_folders(self.folder) for path in folder.glob("*.json")]

    def _paths(self, pattern: str = "*") -> list[Path]:
        filed = (path for path in self._under_causes if fnmatchcase(path.stem, pattern))
        return sorted([*self.folder.glob(f"{pattern}.json"), *filed], key=lambda path: path.name)

    def path(self, entry_id: str) -> Path:
        """Where the entry is, or else where it would be written."""
        filed = (path for path in self._under_causes if path.stem == entry_id)
        return next(filed, self.folder / f"{entry_id}.json")

    def read(self, pattern: str = "*") -> Iterator[Entry | Unreadable]:
        """One at a time, by name. Hidden files, such as an editor's, are no entries."""
        for path in self._paths(pattern):
            if not path.name.startswith("."):
                entry = read_entry(path)
                # Another run may have replaced its own entry by a more general one meanwhile.
                if isinstance(entry, Entry) or os.path.lexists(path):
                    yield entry

    def load(self, pattern: str = "*") -> tuple[list[Entry], list[Unreadable]]:
        return _sorted_out(self.read(pattern))

    def select(self, names: Sequence[str]) -> tuple[list[Entry], list[Unreadable]]:
        """The entries with these ids or in these files; all, if none is named."""
        return _sorted_out(map(self.find, dict.fromkeys(names))) if names else self.load()

    def find(self, name: str) -> Entry | Unreadable:
        """The entry with this id, or in this file."""
        for path in (Path(name), self.path(name)):
            if os.path.isfile(path):
                return read_entry(path)
        # Its file may have been renamed.
        for entry in self.read():
            if isinstance(entry, Entry) and entry.finding.id == name:
                return entry
        known = [path.stem for path in self._paths()]
        if not known:
            raise UsageError(f"There is no entry {name!r}: the corpus {self.folder} is empty.")
        raise UsageError(unknown_name("entry", name, known))

    def save(self, finding: Finding, path: Path | None = None) -> Path:
        """Write an entry, over any of the same id, or over the one at `path`."""
        path = path or self.path(finding.id)
        replaces = os.path.lexists(path)
        _write(path, finding, overwrite=True)
        if replaces:
            _drop_unused_tensors(path)
        return path

    def add(self, finding: Finding) -> Path | None:
        """Write an entry unless its id is taken, be it by another process at this moment."""
        path = self.path(finding.id)
        return path if not os.path.lexists(path) and _write(path, finding, False) else None

    def add_variant(self, finding: Finding) -> tuple[Finding, Path]:
        """Write an entry, under a numbered id if its own is taken."""
        return next((named, path) for named in variants(finding) if (path := self.add(named)))

    def remove(self, entry_id: str) -> None:
        self.path(entry_id).unlink(missing_ok=True)
        _drop_unused_tensors(self.path(entry_id))


def variants(finding: Finding) -> Iterator[Finding]:
    """The finding under its own id, and then under numbered ones."""
    yield replace(finding, saved_id=finding.id)
    yield from (replace(finding, saved_id=f"{finding.id}-{n}") for n in itertools.count(2))


def _write(path: Path, finding: Finding, overwrite: bool) -> bool:
    """Tensors first, so that a reader never sees half of an entry."""
    if (cause := finding.cause) and finding.reason == cause.reason and is_cause(path.parent):
        finding = replace(
            finding, reason="", link="" if finding.link == cause.link else finding.link
        )
    text, files = dump_entry(finding)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for name, data in files.items():
            write_atomically(_beside(path, name), data)
        write_atomically(path, text, overwrite)
    except OSError as error:
        _drop_unused_tensors(path, files)
        if isinstance(error, FileExistsError) and os.path.lexists(path):
            return False
        raise UsageError(f"Cannot save {path}: {error.strerror}.") from None
    return True


def _drop_unused_tensors(path: Path, names: Iterable[str] | None = None) -> None:
    with contextlib.suppress(OSError, ValueError):
        text = read_limited(path, MAX_ENTRY_BYTES) if os.path.lexists(path) else b""
        if names is None:
            prefix = f"{path.stem}."
            files = (name for name in os.listdir(path.parent) if name.startswith(prefix))
            names = [name.removeprefix(prefix) for name in files if name.endswith(".bin")]
        for name in names:
            if name.count(".") == 1 and name.encode() not in text:
                _beside(path, name).unlink(missing_ok=True)


def mark(entry: Entry, status: str, reason: str, link: str) -> None:
    """Change an entry's triage in its own file, and nothing else in it."""
    try:
        text = with_triage(read_limited(entry.path, MAX_ENTRY_BYTES), status, reason, link)
        write_atomically(entry.path, text)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot save {entry.path}: {_why(error)}.") from None


def upstream_corpus() -> Corpus:
    """The curated findings: inside an installed copy, or at the top of a checkout."""
    installed = Path(__file__).with_name("upstream")
    return Corpus(installed if installed.is_dir() else Path(__file__).parents[2] / "corpus")
