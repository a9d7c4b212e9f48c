"""Programs judged a CPU-second in a compiled mode, against building one graph for each program.

    python -m benchmarks.programs [TARGET]

Both arms draw, run and judge with the same engine, and neither shrinks. Time is the CPU time of
the engine, the worker and its compilers, so a busy machine changes little.
"""

import argparse
import contextlib

from benchmarks.compiled import EVERY_FAILURE, cpu_seconds, warm_up
from tensorfuzz.campaign.job import Job
from tensorfuzz.model.case import PROGRAM
from tensorfuzz.model.tally import Tally
from tensorfuzz.model.target import Target
from tensorfuzz.programs.harness import ProgramHarness
from tensorfuzz.programs.repertoire import Repertoire
from tensorfuzz.programs.search import ProgramSearch
from tensorfuzz.programs.triage import ProgramTriage
from tensorfuzz_strategies.numerics import ALL

_BATCHES = 6


def measure(job: Job, target: Target, programs: int, bundle: int) -> Tally:
    """Both arms take the same styles in turn, with other programs, so that no cache helps."""
    harness = job.harness(PROGRAM, target)
    assert isinstance(harness, ProgramHarness)
    repertoire = Repertoire(
        harness.generator.dialect, harness.runner.version, ALL, (), harness.experience
    )
    total, started = Tally(), cpu_seconds()
    for number in range(_BATCHES):
        triage = ProgramTriage(
            harness=harness, dtypes=ALL, masks=list(EVERY_FAILURE), harness_for=job.harness
        )
        ProgramSearch(triage, repertoire, bundle).run(0, number, programs)
        total.add(triage.tally)
    total.seconds = cpu_seconds() - started
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("target", nargs="?", default="torch:compile")
    target = Target.parse(parser.parse_args().target)
    with contextlib.closing(Job({})) as job:
        warm_up(target, job.worker(target))
        bundle = job.harness(PROGRAM, target).mode.bundle
        arms = [measure(job, target, 8, 1), measure(job, target, bundle, bundle)]
    rates = [tally.programs / tally.seconds for tally in arms]
    print("| Arm | CPU s | Programs | Graphs | Programs/s | Ratio |")
    print("| --- | --: | --: | --: | --: | --: |")
    for name, tally, rate in zip(("a graph a program", "shared graphs"), arms, rates):
        print(
            f"| {name} | {tally.seconds:.0f} | {tally.programs} | {tally.graphs} | {rate:.2f} "
            f"| {rate / rates[0]:.1f} |"
        )


if __name__ == "__main__":
    main()
