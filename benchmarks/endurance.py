"""A long run, with the memory of its processes and its disk use over time. Needs Linux.

python -m benchmarks.endurance FOLDER --time 30m [more flags of `tensorfuzz run`]

FOLDER gets the corpus, the reports, the log, the temporary files and usage.csv.
"""

from __future__ import annotations

import contextlib
import csv
import json
import os
import statistics
import sys
import time
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 5
_PARTS = 6
_COLUMNS = ("seconds", "main", "jobs", "workers", "total", "temporary", "corpus", "processes")


def _megabytes(processes: list[psutil.Process]) -> float:
    """Proportional set size, which counts a page that several processes share only once."""
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def _megabytes_on_disk(folder: Path) -> float:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total / 2**20


def _sample(main: psutil.Process, seconds: float, folder: Path) -> list[int]:
    jobs, everyone = main.children(), main.children(recursive=True)
    workers = [process for process in everyone if process not in jobs]
    sizes = [_megabytes(group) for group in ([main], jobs, workers)]
    disk = [_megabytes_on_disk(folder / name) for name in ("temporary", "corpus")]
    return [*map(round, (seconds, *sizes, sum(sizes), *disk)), 1 + len(everyone)]


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    folder, rows = Path(sys.argv[1]), []
    (folder / "temporary").mkdir(parents=True, exist_ok=True)
    environment = os.environ | {"TMPDIR": str(folder.resolve() / "temporary")}
    outputs = {"corpus": "corpus", "json": "run.json", "html": "run.html"}
    flags = [*(f"--{flag}={folder / name}" for flag, name in outputs.items()), *sys.argv[2:]]
    began = time.monotonic()
    with (folder / "run.log").open("w") as log, (folder / "usage.csv").open("w", 1) as table:
        command = [sys.executable, "-m", "tensorfuzz", "run", *flags]
        run = psutil.Popen(command, stdout=log, env=environment)
        writer = csv.writer(table)
        writer.writerow(_COLUMNS)
        while run.poll() is None:
            with contextlib.suppress(psutil.Error):
                rows.append(_sample(run, time.monotonic() - began, folder))
                writer.writerow(rows[-1])
                run.wait(_SAMPLE_SECONDS)
    wall = time.monotonic() - began
    report = json.loads((folder / "run.json").read_text())
    print(f"Fuzzed for {report['seconds']:.1f} s; {wall:.1f} s with start-up and reports.")
    waiting = sum(op["no_turn"] for op in report["ops"])
    print(
        f"{report['cases']:,} cases, {len(report['findings']):,} findings, "
        f"{len(report['faults'])} faults; {waiting} of {len(report['ops']):,} pairs had no turn."
    )
    print("Median MB:", *(f"{name:>9}" for name in ("until s", *_COLUMNS[1:], "peak")))
    for part in range(_PARTS):
        if some := rows[part * len(rows) // _PARTS : (part + 1) * len(rows) // _PARTS]:
            seconds, *columns = zip(*some)
            cells = [seconds[-1], *map(statistics.median, columns), max(columns[3])]
            print(" " * 10, *(f"{cell:9.0f}" for cell in cells))


if __name__ == "__main__":
    main()
