"""`tensorfuzz.compare`."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hypothesis import strategies as st

from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.target import Target
from tensorfuzz.testing.attributes import is_plain
from tensorfuzz.testing.description import DESCRIBING, Description
from tensorfuzz.testing.examples import Example, examples_in
from tensorfuzz.testing.framework_ops import prepare_examples, prepare_signature
from tensorfuzz.testing.identity import choose_targets
from tensorfuzz.testing.modules import with_layers
from tensorfuzz.testing.preparing import Prepared
from tensorfuzz.testing.running import RunOptions, blaming_the_reference, run_checks
from tensorfuzz_strategies.spelling import unknown_name

_DESCRIBING = [*DESCRIBING, "signature"]
_RUNNING = [field.name for field in dataclasses.fields(RunOptions)]


def compare(
    fn: Callable[..., Any], reference: Callable[..., Any], like: Any, **options: Any
) -> None:
    """Fuzz `fn` against a `reference` in its own framework, and raise `Failure` if it is wrong.

    The reference's own dtypes and casts are the contract: `fn` may round where it does, or less.
    Values, gradients, shapes, dtypes, layouts and changed inputs are all checked.

    Args:
        fn, reference: functions or modules. Two PyTorch modules get the same drawn parameters.
        like: a tuple of example arguments, a dict of keyword arguments, a list of those, or a
            signature such as "(n,d),(d)->(n,d)". Other shapes and values are inferred from them.
        options: those of `check`. With examples, `dtypes` defaults to their own, `attributes` may
            hold anything, and `signature` takes the place of the one that would be inferred.
            Values stay within 1e4, or near the example's if those are larger, unless `max_abs` is
            given. None has no limit.
    """
    __tracebackhide__ = True
    if "TENSORFUZZ_WORKER" in os.environ:
        # A worker is importing the module that holds this call, to get at the function.
        return
    for name in options.keys() - {*_DESCRIBING, *_RUNNING, "layers"}:
        raise UsageError(unknown_name("option", name, [*_DESCRIBING, *_RUNNING, "layers"]))
    running = RunOptions(**{name: options[name] for name in _RUNNING if name in options})
    if callable(fn) and callable(reference):
        fn, reference = (with_layers(one, options.get("layers", ())) for one in (fn, reference))
    with blaming_the_reference():
        run_checks(prepare(fn, reference, like, running.target, options), running)


def prepare(
    fn: Any, reference: Any, like: Any, target: str | None, options: Mapping[str, Any]
) -> list[tuple[Prepared, Sequence[Target]]]:
    """The ops for a reference in a framework, each with the targets to check it on."""
    given = {name: options[name] for name in _DESCRIBING if options.get(name) is not None}
    wants_edges = "max_abs" in options or options.get("fail_on") in ("edge", "imprecise")
    defaults: dict[str, Any] = {"dtypes": (), "keeps_ordinary": not wants_edges}
    defaults["assumes_gradients"] = "gradients" not in given
    description = _with_keywords(Description(**defaults | given))
    if isinstance(like, str):
        if description.signature:
            raise UsageError("signature= goes with examples, and here `like` is a signature.")
        targets = choose_targets(target)
        found = prepare_signature(fn, reference, like, targets[0].backend, description)
    else:
        examples = examples_in(like, description.keywords)
        targets = _targets_of(examples, target)
        found = prepare_examples(fn, reference, examples, description)
    return [(prepared, targets) for prepared in found]


def _with_keywords(description: Description) -> Description:
    """An attribute that a corpus cannot hold, such as a tensor or a dtype, is passed through."""
    keywords = {
        name: value
        for name, value in description.attributes.items()
        if not (isinstance(value, st.SearchStrategy) or is_plain(value))
    }
    attributes = {n: v for n, v in description.attributes.items() if n not in keywords}
    return replace(description, attributes=attributes, keywords=keywords)


def _targets_of(examples: Sequence[Example], target: str | None) -> list[Target]:
    places = sorted({f"{example.backend}@{example.device}" for example in examples})
    if len(places) > 1:
        raise UsageError(f"The examples must be in one place, and not in {' and '.join(places)}.")
    backend, device = examples[0].backend, examples[0].device
    target = target or backend
    targets = choose_targets(target if "@" in target else f"{target}@{device}")
    if targets[0].backend != backend:
        raise UsageError(f"The target is {target}, but the example has tensors of {backend}.")
    return targets
