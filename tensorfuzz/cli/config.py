"""Options from the command line and from `[tool.tensorfuzz]`; the command line wins."""

from __future__ import annotations

import os
import re
import secrets
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tensorfuzz.campaign.config import given_flags, merged_values, several
from tensorfuzz.campaign.options import Options
from tensorfuzz.cli.modes import mode_settings
from tensorfuzz.model.durations import parse_duration
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import SEVERITIES
from tensorfuzz_strategies.spelling import unknown_name

# The flags that tell one run from another, and their names in Options.
_IDENTIFYING = {
    "target": "targets",
    "op": "ops",
    "dtype": "dtypes",
    "shard": "shard",
    "seed": "seed",
    "programs": "programs",
}


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, as in 2/4, not {text!r}.")
    return int(match[1]), int(match[2])


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def build_options(**flags: Any) -> Options:
    values = merged_values(flags)
    if "time" in values and "examples" in values:
        raise UsageError("Give --time or --examples, not both.")
    for key in ("examples", "jobs"):
        if values.get(key, 1) < 1:
            raise UsageError(f"--{key} must be at least 1, not {values[key]}.")
    if values.get("fail-on", "wrong") not in SEVERITIES:
        raise UsageError(unknown_name("severity", values["fail-on"], SEVERITIES))
    options = Options(
        targets=several(values.get("target", ())),
        ops=several(values.get("op", ())),
        dtypes=several(values.get("dtype", ())),
        seconds=parse_duration(str(values.get("time", Options.seconds))),
        examples=values.get("examples"),
        seed=values.get("seed", secrets.randbelow(10**9)),
        jobs=values.get("jobs", _cores()),
        corpus=Path(values.get("corpus", Options.corpus)),
        upstream=not values.get("no-upstream"),
        pythons=values["python"],
        fail_on=values.get("fail-on", Options.fail_on),
        modes=mode_settings(
            several(values.get("mode-option", ())),
            values.get("keep-artefacts"),
            values.get("validator"),
        ),
        load=tuple(dict.fromkeys(values["load"])),
        shard=_parse_shard(values.get("shard", "1/1")),
        scheduler=values.get("scheduler"),
        details="html" in values,
        programs=values.get("programs"),
    )
    return _resumed(options, given_flags(flags)) if values.get("resume") else options


def _resumed(options: Options, given: Mapping[str, Any]) -> Options:
    """The options of the unfinished run that these flags describe. A new budget is a new total."""
    from tensorfuzz.campaign.checkpoint import find_unfinished

    wanted = {name: getattr(options, name) for flag, name in _IDENTIFYING.items() if flag in given}
    path, request = find_unfinished(options.corpus, wanted)
    names = [*_IDENTIFYING.values()]
    if "time" not in given and "examples" not in given:
        names += ["seconds", "examples"]
    return replace(options, resume=path, **{name: getattr(request, name) for name in names})
