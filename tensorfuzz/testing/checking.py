"""`tensorfuzz.check`."""

from __future__ import annotations

import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import hypothesis

from tensorfuzz.campaign.config import read_config
from tensorfuzz.corpus.store import DEFAULT_CORPUS, Corpus
from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.finding import SEVERITIES
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz.report.failure import describe_call
from tensorfuzz.testing.against_eager import check_against_eager
from tensorfuzz.testing.coverage import Coverage
from tensorfuzz.testing.description import Description, UserOp
from tensorfuzz.testing.errors import BadReference
from tensorfuzz.testing.function_host import VALIDATOR, FunctionHost
from tensorfuzz.testing.identity import choose_targets, identify, locate
from tensorfuzz.testing.journal import JOURNAL
from tensorfuzz.testing.models import as_function, has_trainable_weights
from tensorfuzz.testing.session import Session
from tensorfuzz_strategies.spelling import unknown_name

_WEIGHTS = "Gradients were checked for the inputs alone, and not for the model's parameters."
_PROCESS_SEED = secrets.randbits(64)


def resolve_seed(seed: int | None, settings: hypothesis.settings, name: str) -> int:
    if seed is not None:
        return seed
    if JOURNAL.seed is not None or settings.derandomize:
        return stable_seed(JOURNAL.seed, name) % 10**9
    if hypothesis.currently_in_test_context():
        # Hypothesis runs a failing example again, and must see it fail again.
        return stable_seed(_PROCESS_SEED, name) % 10**9
    return secrets.randbelow(10**9)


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
    has_weights, fn = has_trainable_weights(fn), as_function(fn, layers)
    if reference is None:
        return check_against_eager(check, fn, signature, given)
    description = Description(
        dtypes=dtypes,
        accumulate=accumulate,
        max_abs=max_abs,
        inputs=inputs or {},
        dims=dims or {},
        attributes=attributes or {},
        returns=returns,
        gradients=gradients,
        layouts=layouts,
        ulps=ulps,
    )
    user_op, identity = UserOp(fn, reference, signature, description), identify(name)
    if any(parameter.strings for parameter in user_op.parameters):
        raise UsageError("String inputs have no NumPy reference: pass None in its place.")
    _check_policy(fail_on, waive or {})
    settings = hypothesis.settings() if settings is None else settings
    seed = resolve_seed(seed, settings, identity.name)
    if corpus is None or corpus is True:
        corpus = read_config().get("corpus", DEFAULT_CORPUS)
    store, spec = Corpus(corpus) if corpus else None, user_op.spec(identity.name)
    for where in choose_targets(target):
        options = {where.mode: mode_options} if mode_options else {}
        modes = ModeSettings(options, Path(keep) if keep else None, validator and VALIDATOR)
        with FunctionHost(fn, spec, user_op.argument_names, where, modes, validator) as host:
            harness = host.open(isolate, user_op.is_wide)
            session = Session(
                harness,
                identity,
                locate(fn),
                store,
                fail_on,
                waive or {},
                user_op.covers,
                Coverage(user_op, harness, every_mode="*" in (target or "")),
                host.pristine,
                host.notes,
            )
            try:
                failure = session.run(seed, settings.max_examples)
            except OracleError as error:
                raise BadReference(_blame(error)) from error.__cause__
            finally:
                if has_weights and session.search.tally.derivatives:
                    session.notes.append(_WEIGHTS)
                JOURNAL.record(session.search.tally, session.notes)
        if failure is not None:
            raised = failure.finding is not None and failure.finding.kind == "error"
            raise failure from host.error if raised else None


_OPTIONS = set(check.__kwdefaults__ or ()) - {"layers"}


def _check_policy(fail_on: str, waive: Mapping[str, str]) -> None:
    if fail_on not in SEVERITIES:
        raise UsageError(unknown_name("severity", str(fail_on), SEVERITIES))
    if not isinstance(waive, Mapping) or not all(str(why or "").strip() for why in waive.values()):
        raise UsageError('A waiver needs a reason: waive={"<the finding\'s id>": "<why>"}.')


def _blame(error: OracleError) -> str:
    lines = describe_call(error.case) if error.case is not None else []
    headline = f"The reference is at fault, not the function under test: it {error}."
    return "\n  ".join([headline, *lines])
