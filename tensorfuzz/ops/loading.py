"""Importing the modules in which users register ops of their own."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.user_code import load_file


def load(names: Iterable[str]) -> None:
    """Each name is a Python file, or a module that can be imported from the current folder."""
    for name in names:
        is_file = name.endswith(".py") or os.sep in name
        if is_file and not Path(name).is_file():
            raise UsageError(f"Cannot load {name}: there is no such file.")
        if not is_file and os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
        try:
            (load_file if is_file else importlib.import_module)(name)
        except Exception as error:
            raise UsageError(f"Cannot load {name}: {type(error).__name__}: {error}") from error
