"""A program that prints the documented functions of the modules that it is given.

Each line has all the names of one function. The program runs in a framework's own interpreter,
and so imports only the standard library.
"""

import importlib
import inspect
import re
import sys
from collections.abc import Iterator
from functools import reduce

# These configure the framework, ask about it, or read and write files.
_ON_NO_TENSOR = re.compile(
    r"(is|are|set|get|use|enable|disable|register|assert|check|print)(_|$)|load|save|.*seed$"
)
_ALIAS = re.compile(r"\balias (for|of)\b", re.IGNORECASE)


def public_functions(namespace: str) -> Iterator[tuple[str, object]]:
    try:
        module = importlib.import_module(namespace)
    except ModuleNotFoundError:
        # Such as tensorflow.math, which may be an attribute and no more.
        root, *inner = namespace.split(".")
        module = reduce(getattr, inner, importlib.import_module(root))
    for name in dir(module):
        if name.startswith("_") or name.endswith("_") or _ON_NO_TENSOR.match(name):
            continue
        value = getattr(module, name, None)
        if callable(value) and not inspect.isclass(value) and type(value).__module__ != "typing":
            text = value.__doc__ or ""
            if text and not _ALIAS.search(text[:200]):
                yield f"{namespace}.{name}", value


if __name__ == "__main__":
    # The list keeps each function alive, so that no other gets its id.
    found = [pair for namespace in sys.argv[1:] for pair in public_functions(namespace)]
    names: dict[int, list[str]] = {}
    for name, function in found:
        names.setdefault(id(function), []).append(name)
    print(*map(" ".join, names.values()), sep="\n")
