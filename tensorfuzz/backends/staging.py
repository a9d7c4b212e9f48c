"""Turning an op into a graph, whatever the framework. Workers run this and repro scripts quote it.

A mode is a function `(graph, examples, free, **options)` that returns a callable like `graph`.
`free` says, for each example, whether its first dim must stay free. A mode that cannot take an op,
or would run it eagerly, raises NotImplementedError.
"""

import itertools
import os
import tempfile
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

_COPIES = itertools.count()
# A mode adds the name of each rewrite that its compiler is seen to make. The worker empties it.
REWRITES: list[str] = []


class GraphRejected(Exception):
    """The user's validator found fault with a converted graph."""


def fresh_copy(function: Any) -> Any:
    """The same function under a new name: compilers keep a small cache for each code object."""
    code = function.__code__.replace(co_name=f"{function.__name__}_{next(_COPIES)}")
    return types.FunctionType(code, function.__globals__, closure=function.__closure__)


def staged(
    mode: Callable,
    op: Callable,
    constants: dict[int, Callable] | None = None,
    free: dict[int, Callable] | None = None,
    **options: Any,
) -> Callable:
    """`op` in a mode. The first call builds the graph, and later calls reuse it.

    `constants` and `free` are keyed by an input's position. The first holds functions that put it
    inside the graph; the second, functions that give it another batch size to build with.
    """
    hold, resize = constants or {}, free or {}
    built: list[Callable] = []

    def build(inputs: tuple, fed: list[int]) -> Callable:
        held = [(position, hold[position](inputs[position])) for position in sorted(hold)]

        def graph(*arguments: Any) -> Any:
            given = list(arguments)
            for position, constant in held:
                given.insert(position, constant())
            return op(*given)

        examples = [resize[p](inputs[p]) if p in resize else inputs[p] for p in fed]
        return mode(graph, examples, [p in resize for p in fed], **options)

    def run(*inputs: Any) -> Any:
        fed = [position for position in range(len(inputs)) if position not in hold]
        if not built:
            built.append(build(inputs, fed))
        return built[0](*[inputs[position] for position in fed])

    return run


def exported(export: Callable, keep: str | None = None, validate: Any = None) -> Callable:
    """A mode that goes through files, which stay in the folder `keep` if there is one.

    `export` also takes a folder, and also returns the graph that it read back.
    """

    def mode(graph: Callable, examples: list, free: list[bool], **options: Any) -> Callable:
        home = os.environ.get("TENSORFUZZ_SCRATCH")
        with tempfile.TemporaryDirectory(prefix="tensorfuzz-", dir=home) as scratch:
            folder = Path(keep or scratch)
            folder.mkdir(parents=True, exist_ok=True)
            run, converted = export(graph, examples, free, folder, **options)
        if validate is not None:
            try:
                validate(converted)
            except Exception as error:
                raise GraphRejected(f"the validator raised {error!r}") from error
        return run

    return mode


def within_graph(stage: Callable, differentiate: Callable, op: Callable) -> Callable:
    """`differentiate` for `op`, with the derivative computed by the same graph as the outputs."""
    built: dict[str, Any] = {}

    def run(inputs: list, wrt: list[int], *seeds: list) -> tuple:
        def both(*tensors: Any) -> tuple:
            rest = iter(tensors[len(inputs) :])
            given = [[None if seed is None else next(rest) for seed in group] for group in seeds]
            outputs, derivatives = differentiate(op, list(tensors[: len(inputs)]), wrt, *given)
            # A graph returns only tensors, so remember where the Nones were.
            built.update(outputs=len(outputs), present=[d is not None for d in derivatives])
            return (*outputs, *(d for d in derivatives if d is not None))

        if "graph" not in built:
            built["graph"] = stage(both)
        results = built["graph"](*inputs, *(s for group in seeds for s in group if s is not None))
        rest = iter(results[built["outputs"] :])
        return results[: built["outputs"]], [next(rest) if p else None for p in built["present"]]

    return run
