"""Calling a user's function beside a framework. Workers run this and repro scripts quote it."""

import functools
import importlib
import importlib.util
import sys
from pathlib import Path
from typing import Any


def as_outputs(result: Any) -> tuple:
    if result is None:
        raise TypeError("the function returned None")
    if isinstance(result, dict):
        result = list(result.values())
    if not isinstance(result, (tuple, list)):
        return (result,)
    outputs: tuple = ()
    for part in result:
        outputs += as_outputs(part)
    return outputs


def load_file(file: str) -> Any:
    """Import a file as its author does: as part of its package, if it lies in one."""
    path = Path(file).resolve()
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get("__file__") == str(path):
            return module
    names, root = [path.stem] * (path.stem != "__init__"), path.parent
    while (root / "__init__.py").exists():
        names, root = [root.name, *names], root.parent
    sys.path.insert(0, str(root))
    if len(names) > 1 or path.stem == "__init__":
        return importlib.import_module(".".join(names))
    name = path.stem if path.stem not in sys.modules else f"{path.stem}_{len(sys.modules)}"
    spec: Any = importlib.util.spec_from_file_location(name, path)
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


@functools.cache
def load_function(file: str, name: str) -> Any:
    return functools.reduce(getattr, name.split("."), load_file(file))
