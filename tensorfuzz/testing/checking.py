"""`tensorfuzz.check`."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import hypothesis

from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.testing.against_eager import check_against_eager
from tensorfuzz.testing.description import Description
from tensorfuzz.testing.identity import choose_targets
from tensorfuzz.testing.models import as_function
from tensorfuzz.testing.preparing import prepare_arrays
from tensorfuzz.testing.references import may_want_tensors
from tensorfuzz.testing.running import RunOptions, blaming_the_reference, run_checks


def check(
    fn: Callable[..., Any],
    reference: Callable[..., Any] | None,
    signature: str,
    *,
    target: str | None = None,
    dtypes: Any = ("float32",),
    accumulate: Any = "float32",
    max_abs: float | None = None,
    inputs: Mapping[str | int, Any] | None = None,
    dims: Mapping[str, Any] | None = None,
    attributes: Mapping[str, Any] | None = None,
    layers: Sequence[str] = (),
    returns: Any = None,
    gradients: bool | Sequence[str] = True,
    layouts: bool = True,
    ulps: float | None = None,
    mutates: Sequence[str | int] = (),
    time: str | float | None = None,
    isolate: bool = False,
    mode_options: Mapping[str, Any] | None = None,
    keep: str | Path | None = None,
    validator: Callable[[Any], Any] | None = None,
    fail_on: str = "wrong",
    waive: Mapping[str, str] | None = None,
    seed: int | None = None,
    corpus: str | Path | bool | None = None,
    name: str | None = None,
    settings: hypothesis.settings | None = None,
) -> None:
    """Fuzz `fn` against a NumPy `reference`, and raise `Failure` with the smallest wrong case.

    Values, shapes, dtypes, gradients, layouts, empty and size-1 batches, changed inputs and
    dependence on earlier calls are all checked, with bounds derived from the reference.

    Args:
        fn: a function, or a PyTorch, Keras, Paddle or OneFlow model.
        reference: None compares the target's mode with eager, which is the weaker check.
        signature: the shapes, as in "(...,d),(d)->(...,d)".
        target: "backend[:mode][@device]"; by default the one framework that is imported.
        dtypes: those to check, by name.
        accumulate: the precision that intermediates are promised to have for half inputs.
        max_abs: draw only ordinary inputs up to this size, and no NaN or infinity.
        inputs: an `Input`, a domain or a strategy for some inputs, by name or position.
        dims: a `strategies.Dim`, a size or a list of sizes for some named dims.
        attributes: keyword arguments for both functions: a strategy, a list or one value each.
        layers: the names of layers in a model, whose outputs follow the model's own.
        returns: the result's dtype, or a tuple of them, if it is not that of the inputs.
        gradients: False for none, or some of "reverse", "forward", "second" and, on PyTorch,
            "reverse_over_forward".
        layouts: False for a function that only takes contiguous tensors.
        ulps: the accuracy to demand in place of the derived one; 0 for exact results.
        mutates: the inputs that the call may change, by name or position, and "upstream" if its
            backward pass may change that. Those that the reference changes are checked afterwards.
        time: how long to search, as in "30s", in place of a number of draws.
        isolate: run `fn` in a worker process, where a crash or a hang is only a finding.
        mode_options, keep, validator: for a compiled or exported target, keyword arguments for
            its converter, a folder to keep exported graphs in, and a function to inspect them.
        fail_on: the lowest severity that fails: "crash", "wrong", "edge" or "imprecise".
        waive: reasons, by id, for findings that should not fail the check.
        seed: by default fixed under a derandomized profile, and new otherwise.
        corpus: the folder where findings are saved and replayed from; False for none.
        name: what identifies this check in the corpus, in place of its test or call site.
        settings: Hypothesis settings, of which `max_examples` and `derandomize` count.
    """
    given = {key: value for key, value in locals().items() if key in _OPTIONS}
    __tracebackhide__ = True
    if "TENSORFUZZ_WORKER" in os.environ:
        # A worker is importing the module that holds this check, to get at the function.
        return None
    model, fn = fn, as_function(fn, layers)
    if reference is None:
        return check_against_eager(check, fn, signature, given)
    if not isinstance(signature, str):
        raise UsageError(
            f"The signature must be text like '(n)->(n)', not {signature!r}. "
            "For example arguments, use tensorfuzz.compare."
        )
    running = RunOptions(**{name: given.pop(name) for name in _RUNNING})
    description = Description(**{name: value for name, value in given.items() if value is not None})
    with blaming_the_reference(_hint):
        prepared = prepare_arrays(fn, reference, signature, description)
        prepared.model = model
        if any(parameter.strings for parameter in prepared.user_op.parameters):
            raise UsageError("String inputs have no NumPy reference: pass None in its place.")
        run_checks([(prepared, choose_targets(target))], running)


_OPTIONS = set(check.__kwdefaults__ or ()) - {"layers"}
_RUNNING = [field.name for field in dataclasses.fields(RunOptions)]


def _hint(error: OracleError) -> str:
    if not may_want_tensors(error):
        return ""
    return "It is given NumPy arrays. If it is written for tensors, use tensorfuzz.compare."
