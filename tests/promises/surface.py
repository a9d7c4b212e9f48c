"""What users' programs can depend on, as lines of text. A release's lines must all stay."""

import inspect
import json
from pathlib import Path

import hypothesis
import typer

import tensorfuzz
from tensorfuzz import extending, strategies, testing
from tensorfuzz.backends.index import BUILT_IN
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.cli.app import app
from tensorfuzz.ops.catalogue import catalogue
from tests.cli.harness import PLANTED, corpus_in, ops, reported


def _parameters(name, thing):
    try:
        parameters = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return
    for position, parameter in enumerate(parameters):
        yield f"{name}({parameter.name})"
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            yield f"{name}({parameter.name}) at {position}"
        if isinstance(parameter.default, bool | int | float | str | tuple | None):
            yield f"{name}({parameter.name}={parameter.default!r})"
    required = [
        p.name
        for p in parameters
        if p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    ]
    yield f"{name} requires ({', '.join(required)})"


def names():
    for module in (tensorfuzz, strategies, testing, extending):
        for name in module.__all__:
            yield (whole := f"{module.__name__}.{name}")
            thing = getattr(module, name)
            yield from _parameters(whole, thing)
            if isinstance(thing, type) and issubclass(thing, Exception):
                yield from (f"{whole} is a {base.__name__}" for base in thing.__mro__[1:-2])
    for profile in ("dev", "ci", "nightly"):
        hypothesis.settings.get_profile(f"tensorfuzz-{profile}")
        yield f"profile tensorfuzz-{profile}"


def flags(command=None, words="tensorfuzz"):
    command = command or typer.main.get_command(app)
    yield words
    for parameter in command.params:
        is_option = parameter.param_type_name == "option"
        yield from (f"{words} {flag}" for flag in parameter.opts if is_option)
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{words} {name}")


def op_names():
    for op in catalogue():
        yield f"op {op}"
    for backend in map(get_backend, BUILT_IN):
        yield from (f"target {backend.name}:{mode}" for mode in backend.modes)


def _fields(path, value):
    if isinstance(value, list):
        for item in value:
            yield from _fields(f"{path}[]", item)
    elif isinstance(value, dict):
        # Other keys are data, such as the name of a target or a reason.
        for key in filter(str.isidentifier, value):
            yield f"{path}.{key}"
            yield from _fields(f"{path}.{key}", value[key])


def json_fields(folder):
    run = ["run", *PLANTED, *ops("square", "sin"), "--examples", "20"]
    for words in (run, ["replay"], ["corpus", "list"], ["ops"]):
        name = " ".join(words[: 1 + (words[0] == "corpus")])
        yield from _fields(f"json of {name}: ", reported(*words, cwd=folder).json)
    for path in corpus_in(folder).glob("*.json"):
        yield from _fields("json of an entry: ", json.loads(path.read_text()))


def surface(folder: Path):
    return sorted({*names(), *flags(), *op_names(), *json_fields(folder)})
