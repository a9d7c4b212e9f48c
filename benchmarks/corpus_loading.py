"""CPU time to load and to list a corpus of 1,000 entries, and one of 10,000.

python -m benchmarks.corpus_loading
"""

from __future__ import annotations

import contextlib
import io
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tensorfuzz.cli.curating import list_entries
from tensorfuzz.corpus.entry import dump_entry
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Evidence, Finding, Mismatch
from tensorfuzz.model.target import Target

_SIZES, _ROUNDS = (1_000, 10_000), 3


def _fill(folder: Path, size: int) -> Path:
    folder.mkdir()
    rng = np.random.default_rng(0)
    evidence = Evidence("output", 0, (0,), 1.0, 2.0, 1e-6)
    mismatch = Mismatch("value", "wrong", "output[0] = 1, expected 2.", evidence)
    for number in range(size):
        op = f"op{number}"
        args = {name: Tensor(rng.standard_normal(8, np.float32)) for name in "xy"}
        finding = Finding(op, Target("torch"), mismatch, (Case.of(op, args),), ("floating",))
        (folder / f"{finding.id}.json").write_bytes(dump_entry(finding)[0])
    return folder


def _seconds(work: Callable[[Path], object], folder: Path) -> float:
    began = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        work(folder)
    return time.process_time() - began


def main() -> None:
    works: dict[str, Callable[[Path], object]] = {
        "load": lambda folder: Corpus(folder).load(),
        "list": lambda folder: list_entries(folder, [], [], {}, None),
    }
    with tempfile.TemporaryDirectory() as scratch:
        folders = [_fill(Path(scratch, str(size)), size) for size in _SIZES]
        for name, work in works.items():
            rounds = [[_seconds(work, folder) for folder in folders] for _ in range(_ROUNDS)]
            small, large = np.median(rounds, axis=0)
            print(f"{name}: {small:.2f} s and {large:.2f} s, {large / small:.1f} times")


if __name__ == "__main__":
    main()
