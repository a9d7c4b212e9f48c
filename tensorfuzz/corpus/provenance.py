"""Vetting the command and the function that a check's entry names, since it may be a stranger's.

Neither is repeated unless it points at a check in the reader's own source files.
"""

from __future__ import annotations

import ast
import re
import shlex
from pathlib import Path

from tensorfuzz.corpus.files import read_limited
from tensorfuzz.model.finding import Finding

_MAX_SOURCE_BYTES = 4 * 2**20
_PATH = r"(?:\w[\w.-]*/)*\w[\w.-]*"
_COMMANDS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"pytest (?P<tests>{_PATH}\.py)(::\w+)*(\[[\w.,:=+@-]{{0,100}}\])?",
        rf"python (?P<script>{_PATH}\.py)",
        r"python -m unittest (?P<module>\w+(\.\w+)*)\.\w+\.\w+",
        rf"python -m unittest discover -s (?P<folder>{_PATH}) -p (?P<file>\w+\.py) -k \w[\w.]*",
    )
]


def _is_the_readers(file: Path, corpus: Path | None) -> bool:
    """False for a file that came with the corpus, or with an installed package."""
    if {"site-packages", "dist-packages"} & set(file.resolve().parts):
        return False
    # A corpus may be a folder that also holds the project, as the current one does.
    if corpus is None or Path.cwd().is_relative_to(corpus.resolve()):
        return True
    return not file.resolve().is_relative_to(corpus.resolve())


def _syntax(file: Path) -> ast.Module:
    """Empty for anything but a Python source file."""
    try:
        return ast.parse(read_limited(file, _MAX_SOURCE_BYTES) if file.suffix == ".py" else "")
    except (OSError, ValueError, SyntaxError, RecursionError):
        return ast.parse("")


def _name(node: ast.AST) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _calls_check(tree: ast.Module) -> bool:
    return any(
        isinstance(n, ast.Call) and _name(n.func) in ("check", "compare") for n in ast.walk(tree)
    )


def _parsed(command: str) -> tuple[list[str], Path] | None:
    """The words of a command that `check` could have written, and the file that it runs."""
    try:
        words = shlex.split(command)
    except ValueError:
        return None
    if any(" " in word for word in words):
        return None
    for match in filter(None, (pattern.fullmatch(" ".join(words)) for pattern in _COMMANDS)):
        parts = match.groupdict()
        if "module" in parts:
            return words, Path(parts["module"].replace(".", "/") + ".py")
        return words, Path(*parts.values())
    return None


def vetted_command(finding: Finding, corpus: Path | None) -> str | None:
    """The entry's command, if all that it does is to run one of the reader's tests or checks."""
    parsed = _parsed(finding.command) or _parsed(re.sub(r"\[.*\]", "", finding.command))
    if parsed is None or not _is_the_readers(parsed[1], corpus):
        return None
    words, file = parsed
    is_a_test = file.stem.startswith("test") or file.stem.endswith("_test")
    # Any of these commands runs the top level of the file that it names.
    return shlex.join(words) if is_a_test or _calls_check(_syntax(file)) else None


def _passes_around(tree: ast.Module, name: str) -> bool:
    """True if the name is used as a value, as a function is that is handed to `check`."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    return any(
        _name(node) == name and isinstance(getattr(node, "ctx", None), ast.Load)
        for node in ast.walk(tree)
        if node not in called
    )


def _defines(tree: ast.Module, name: str) -> bool:
    return any(
        (isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name)
        or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id == name)
        for node in ast.walk(tree)
    )


def vetted_function(finding: Finding, corpus: Path | None) -> str:
    """The entry's "file:name", if that file defines it and a check is handed it. Else nothing."""
    file, _, name = finding.function.rpartition(":")
    if "\0" in file or not _is_the_readers(home := Path(file), corpus):
        return ""
    parsed = _parsed(re.sub(r"\[.*\]", "", finding.command))
    checks = [home] + ([parsed[1]] if parsed and _is_the_readers(parsed[1], corpus) else [])
    trees = [_syntax(path) for path in checks]
    is_checked = any(_calls_check(tree) and _passes_around(tree, name) for tree in trees)
    return finding.function if is_checked and _defines(trees[0], name) else ""
