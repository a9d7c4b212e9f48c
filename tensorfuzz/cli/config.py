"""Options from the command line and from `[tool.tensorfuzz]`; the command line wins."""

from __future__ import annotations

import os
import re
import secrets
from pathlib import Path
from typing import Any

import msgspec
import tomllib
from tensorfuzz_strategies.validation import unknown_name

from tensorfuzz.campaign.options import Options
from tensorfuzz.cli.modes import mode_settings
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import SEVERITIES

_Strings = list[str] | str
_KEYS: dict[str, Any] = {
    "target": _Strings,
    "op": _Strings,
    "dtype": _Strings,
    "time": str | float,
    "examples": int,
    "seed": int,
    "jobs": int,
    "corpus": str,
    "no-upstream": bool,
    "python": dict[str, str] | list[str],
    "fail-on": str,
    "mode-option": _Strings,
    "keep-artefacts": str,
    "validator": str,
}
_UNITS = {"h": 3600, "m": 60, "s": 1, "": 1}


def parse_duration(text: str) -> float:
    part = r"(\d+(?:\.\d+)?)\s*([hms]?)\s*"
    if re.fullmatch(f"(?:{part})+", text.strip()):
        seconds = sum(float(count) * _UNITS[unit] for count, unit in re.findall(part, text))
        if seconds > 0:
            return seconds
    raise UsageError(f"{text!r} is not a length of time. Write it like 90s, 5m or 1h30m.")


def read_config() -> dict[str, Any]:
    """The table in the nearest pyproject.toml, with its paths made relative to that file."""
    files = (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents))
    path = next((file for file in files if file.is_file()), None)
    if path is None:
        return {}
    try:
        table = tomllib.loads(path.read_text("utf-8-sig")).get("tool", {}).get("tensorfuzz", {})
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path}: {error}") from None
    config = {}
    for written, value in table.items():
        key = written.replace("_", "-")
        if key not in _KEYS:
            raise UsageError(
                f"In [tool.tensorfuzz] of {path}: {unknown_name('key', written, _KEYS)}"
            )
        try:
            config[key] = msgspec.convert(value, _KEYS[key])
        except msgspec.ValidationError as error:
            raise UsageError(f"In [tool.tensorfuzz] of {path}, {written}: {error}.") from None
    if "corpus" in config:
        config["corpus"] = os.path.relpath(path.parent / config["corpus"])
    pythons = _pythons(config.get("python", []))
    config["python"] = {k: str(path.parent / v) if os.sep in v else v for k, v in pythons.items()}
    return config


def _pythons(given: dict[str, str] | list[str]) -> dict[str, str]:
    if isinstance(given, list):
        if bad := [item for item in given if not all(item.partition("="))]:
            raise UsageError(
                f"--python takes BACKEND=PATH, as in oneflow=env/bin/python, not {bad[0]!r}."
            )
        given = dict(item.split("=", 1) for item in given)
    return {backend: os.path.expanduser(path) for backend, path in given.items()}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def build_options(**flags: Any) -> Options:
    given = {
        key.replace("_", "-"): v for key, v in flags.items() if v is not None and v is not False
    }
    config = read_config()
    if "time" in given or "examples" in given:
        config = {key: value for key, value in config.items() if key not in ("time", "examples")}
    values = config | given
    if "time" in values and "examples" in values:
        raise UsageError("Give --time or --examples, not both.")
    for key in ("examples", "jobs"):
        if values.get(key, 1) < 1:
            raise UsageError(f"--{key} must be at least 1, not {values[key]}.")
    if values.get("fail-on", "wrong") not in SEVERITIES:
        raise UsageError(unknown_name("severity", values["fail-on"], SEVERITIES))

    def several(key: str) -> tuple[str, ...]:
        value = values.get(key, ())
        return (value,) if isinstance(value, str) else tuple(value)

    return Options(
        targets=several("target"),
        ops=several("op"),
        dtypes=several("dtype"),
        seconds=parse_duration(str(values.get("time", Options.seconds))),
        examples=values.get("examples"),
        seed=values.get("seed", secrets.randbelow(10**9)),
        jobs=values.get("jobs", _cores()),
        corpus=Path(values.get("corpus", Options.corpus)),
        upstream=not values.get("no-upstream"),
        pythons=config.get("python", {}) | _pythons(given.get("python", [])),
        fail_on=values.get("fail-on", Options.fail_on),
        modes=mode_settings(
            several("mode-option"), values.get("keep-artefacts"), values.get("validator")
        ),
    )
