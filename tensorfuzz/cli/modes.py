"""The flags that steer compiled and exported modes."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tensorfuzz.backends.index import backend_names
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.backends.source import literal
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz_strategies.spelling import unknown_name


def _value(text: str) -> Any:
    """Plain Python data, or else the text itself."""
    try:
        value = ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
        literal(value)
    except (ValueError, SyntaxError, TypeError):
        return text
    return value


def mode_settings(options: Sequence[str], keep: str | None, validator: str | None) -> ModeSettings:
    by_mode: dict[str, dict[str, Any]] = {}
    for option in options:
        path, equals, text = option.partition("=")
        mode, _, name = path.partition(".")
        if not (equals and name):
            raise UsageError(
                f"--mode-option takes MODE.NAME=VALUE, as in onnx.opset=17, not {option!r}."
            )
        modes = [item for backend in backend_names() for item in get_backend(backend).modes.items()]
        if mode not in (known := {key for key, each in modes if each.function}):
            raise UsageError(unknown_name("mode with options", mode, sorted(known)))
        by_mode.setdefault(mode, {})[name] = _value(text)
    if validator is not None and not all(validator.partition(":")):
        raise UsageError(f"--validator takes MODULE:FUNCTION, not {validator!r}.")
    try:
        if keep is not None:
            Path(keep).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Cannot keep artefacts in {keep}: {error.strerror}.") from None
    return ModeSettings(by_mode, None if keep is None else Path(keep), validator)
