"""Reading `[tool.tensorfuzz]`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import tomllib

from tensorfuzz.model.errors import UsageError
from tensorfuzz_strategies.spelling import unknown_name

_Strings = list[str] | str
_PATHS = ("corpus", "keep-artefacts", "json", "junit", "markdown", "html")
_KEYS: dict[str, Any] = {
    **dict.fromkeys(("target", "op", "dtype", "load", "mode-option"), _Strings),
    **dict.fromkeys(("examples", "seed", "jobs"), int),
    **dict.fromkeys(("fail-on", "validator", "scheduler", "shard", *_PATHS), str),
    "time": str | float,
    **dict.fromkeys(("no-upstream", "programs"), bool),
    "python": dict[str, str] | list[str],
}


def read_config() -> dict[str, Any]:
    """The table in the nearest pyproject.toml. Its paths count from that file's folder."""
    files = (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents))
    path = next((file for file in files if file.is_file()), None)
    if path is None:
        return {}
    config = {}
    for written, value in _table(path).items():
        key, where = written.replace("_", "-"), f"In [tool.tensorfuzz] of {path}"
        if key not in _KEYS:
            raise UsageError(f"{where}: {unknown_name('key', written, _KEYS)}")
        if key in config:
            raise UsageError(f"{where}: {key} is there twice.")
        try:
            config[key] = msgspec.convert(value, _KEYS[key])
        except msgspec.ValidationError as error:
            raise UsageError(f"{where}, {written}: {error}.") from None

    def located(name: str) -> str:
        return str(path.parent / os.path.expanduser(name))

    config |= {key: os.path.relpath(located(config[key])) for key in _PATHS if key in config}
    pythons = parse_pythons(config.get("python", []))
    config["python"] = {k: located(v) if os.sep in v else v for k, v in pythons.items()}
    names = several(config.get("load", ()))
    config["load"] = [located(n) if n.endswith(".py") or os.sep in n else n for n in names]
    return config


def given_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    unset: tuple[object, ...] = (None, [], ())
    given = {
        k: v for k, v in flags.items() if v not in unset and (v is not False or k == "programs")
    }
    return {name.replace("_", "-"): value for name, value in given.items()}


def merged_values(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting by its key in the configuration. A flag wins over the file."""
    given, config = given_flags(flags), read_config()
    if "time" in given or "examples" in given:
        config = {key: value for key, value in config.items() if key not in ("time", "examples")}
    pythons = config.get("python", {}) | parse_pythons(list(given.get("python", [])))
    load = [*config.get("load", ()), *given.get("load", ())]
    return config | given | {"python": pythons, "load": load}


def _table(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        # Windows PowerShell writes UTF-16.
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        tools = tomllib.loads(text).get("tool", {})
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path}: {error}") from None
    table = tools.get("tensorfuzz", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise UsageError(f"In {path}, tool.tensorfuzz must be a table.")
    return table


def several(value: str | Sequence[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def parse_pythons(given: dict[str, str] | list[str], flag: str = "--python") -> dict[str, str]:
    if isinstance(given, list):
        if bad := [item for item in given if not all(item.partition("="))]:
            raise UsageError(
                f"{flag} takes BACKEND=PATH, as in oneflow=env/bin/python, not {bad[0]!r}."
            )
        given = dict(item.split("=", 1) for item in given)
    return {backend: os.path.expanduser(path) for backend, path in given.items()}
