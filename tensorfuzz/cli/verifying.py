"""The `verify` command."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from pathlib import Path
from time import monotonic

from tensorfuzz.backends.registry import get_backend, is_available, missing_message
from tensorfuzz.cli.files import check_writable, write_json
from tensorfuzz.cli.output import dispensable_output
from tensorfuzz.model.durations import parse_duration
from tensorfuzz.model.errors import UsageError
from tensorfuzz.verifying.startup import importing
from tensorfuzz.verifying.verdict import FAIL, INCONCLUSIVE, PASS, Verdict, exit_status


def run(
    problem: Path,
    candidates: Sequence[Path],
    target: str | None,
    time: str | None,
    seed: int | None,
    gradients: bool,
    given_shape: bool,
    json: Path | None,
) -> int:
    began, seconds = monotonic(), None if time is None else parse_duration(time)
    for path in (problem, *candidates):
        if not path.is_file():
            raise UsageError(f"There is no file {path}.")
    if json is not None:
        check_writable(json)
    if not is_available(backend := get_backend("torch"), {}):
        raise UsageError(missing_message(backend))
    with importing():
        from tensorfuzz.verifying.run import Options, choose_target, verify

    options = Options(
        target=choose_target(target),
        seed=secrets.randbelow(10**9) if seed is None else seed,
        seconds=seconds,
        gradients=gradients,
        given_shape=given_shape,
    )
    verdicts: list[Verdict] = []
    with dispensable_output():
        try:
            for verdict in verify(problem, candidates, options):
                verdicts.append(verdict)
                print(verdict.text)
        except KeyboardInterrupt:
            rest = candidates[len(verdicts) :]
            verdicts += [Verdict(path, reason="The run was interrupted.") for path in rest]
        statuses = [verdict.status for verdict in verdicts]
        passed, failed, open_ = map(statuses.count, (PASS, FAIL, INCONCLUSIVE))
        print(
            f"{passed} accepted, {failed} rejected, {open_} undecided on {options.target}; "
            f"--seed {options.seed}"
        )
    result = {
        "problem": str(problem),
        "target": str(options.target),
        "seed": options.seed,
        "seconds": round(monotonic() - began, 2),
        "exit_status": exit_status(verdicts),
        "candidates": [verdict.as_json() for verdict in verdicts],
    }
    write_json(json, result)
    return exit_status(verdicts)
