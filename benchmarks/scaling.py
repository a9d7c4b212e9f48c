"""Cases judged by two jobs, against one job that is pinned to one core. Needs Linux.

python -m benchmarks.scaling [--time 40s] [--rounds 3] [--target torch]
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

OPS = ("add", "exp", "tanh", "where", "sum", "max", "softmax", "matmul", "sort", "tile")


def cases_a_second(flags: list[str], folder: Path, cores: list[int]) -> float:
    """Workers inherit the affinity, so one job has one core for its engine and its framework."""
    folder.mkdir(exist_ok=True)
    subprocess.run(
        [
            sys.executable,
            "-m",
            "tensorfuzz",
            "run",
            *flags,
            f"--jobs={len(cores)}",
            "--json=r.json",
        ],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    report = json.loads((folder / "r.json").read_text())
    return report["cases"] / report["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", default="40s")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--target", default="torch")
    given = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        sys.exit("This needs two cores.")
    flags = [f"--target={given.target}", f"--time={given.time}", *(f"--op={op}" for op in OPS)]
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        # Shrinking is a fixed cost that would flatter two jobs, so both start from a full corpus.
        cases_a_second([*flags, "--seed=0"], warm := Path(scratch, "warm"), cores)
        for seed in range(1, given.rounds + 1):
            rates = []
            for jobs in (1, 2):
                folder = shutil.copytree(warm, Path(scratch, f"{seed}-{jobs}"))
                (folder / "r.json").unlink()
                rates.append(cases_a_second([*flags, f"--seed={seed}"], folder, cores[:jobs]))
            ratios.append(rates[1] / rates[0])
            print(f"seed {seed}: {rates[0]:.0f} and {rates[1]:.0f} cases/s, {ratios[-1]:.2f} times")
    print(f"Median: {statistics.median(ratios):.2f} times")


if __name__ == "__main__":
    main()
