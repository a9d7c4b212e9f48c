"""Running the prepared ops of one `check` or `compare`, on each of its targets."""

from __future__ import annotations

import contextlib
import json
import re
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hypothesis

from tensorfuzz.backends.device_errors import sticky_error
from tensorfuzz.campaign.config import read_config
from tensorfuzz.corpus.store import DEFAULT_CORPUS, Corpus
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import stable_seed
from tensorfuzz.model.durations import parse_duration
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.finding import SEVERITIES
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz.model.target import Target
from tensorfuzz.model.wrapping import wrapping_text
from tensorfuzz.report.failure import describe_call
from tensorfuzz.testing import forward_only
from tensorfuzz.testing.coverage import Coverage
from tensorfuzz.testing.errors import BadReference, Failure, NotChecked
from tensorfuzz.testing.function_host import VALIDATOR, FunctionHost
from tensorfuzz.testing.identity import Identity, identify, locate
from tensorfuzz.testing.in_flight import InFlight
from tensorfuzz.testing.journal import JOURNAL
from tensorfuzz.testing.preparing import Prepared
from tensorfuzz.testing.session import Session
from tensorfuzz.workers.runner import DeviceLostHere
from tensorfuzz_strategies.spelling import unknown_name

_WEIGHTS = "Gradients were checked for the inputs alone, and not for the model's parameters."
_DIED = {
    True: "An earlier run died during this check, so this one replayed its last calls, isolated.",
    False: "An earlier run died during this check, whose function cannot be isolated.",
}
# How PyTorch and NumPy refuse a write to a leaf, or to an expanded view.
_WRITE = re.compile("used in an in-place operation|written-to tensor|is read-only")
_PROCESS_SEED = secrets.randbits(64)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options of `check` that are no part of a function's description."""

    target: str | None = None
    isolate: bool = False
    mode_options: Mapping[str, Any] | None = None
    keep: str | Path | None = None
    validator: Callable[[Any], Any] | None = None
    fail_on: str = "wrong"
    waive: Mapping[str, str] | None = None
    seed: int | None = None
    corpus: str | Path | bool | None = None
    name: str | None = None
    settings: hypothesis.settings | None = None
    time: str | float | None = None

    def __post_init__(self) -> None:
        if self.fail_on not in SEVERITIES:
            raise UsageError(unknown_name("severity", str(self.fail_on), SEVERITIES))
        waive = self.waive or {}
        if not isinstance(waive, Mapping) or not all(str(v or "").strip() for v in waive.values()):
            raise UsageError('A waiver needs a reason: waive={"<the finding\'s id>": "<why>"}.')


def resolve_seed(seed: int | None, settings: hypothesis.settings, name: str) -> int:
    if seed is not None:
        return seed
    if JOURNAL.seed is not None or settings.derandomize:
        return stable_seed(JOURNAL.seed, name) % 10**9
    if hypothesis.currently_in_test_context():
        # Hypothesis runs a failing example again, and must see it fail again.
        return stable_seed(_PROCESS_SEED, name) % 10**9
    return secrets.randbelow(10**9)


@contextlib.contextmanager
def blaming_the_reference(hint: Callable[[OracleError], str] = lambda error: "") -> Iterator[None]:
    __tracebackhide__ = True
    try:
        yield
    except DeviceLostHere as lost:
        raise (Failure if lost.call else NotChecked)(str(lost)) from None
    except OracleError as error:
        lines = describe_call(error.case) if error.case is not None else []
        headline = f"The reference is at fault, not the function under test: it {error}."
        if sticky_error(str(error)):
            headline = f"The device is unusable until this process ends: the reference {error}."
        text = "\n  ".join(filter(None, [headline, *lines, hint(error)]))
        raise BadReference(text) from error.__cause__


def run_checks(jobs: Sequence[tuple[Prepared, Sequence[Target]]], options: RunOptions) -> None:
    """Raises the first Failure, or OracleError. The time is shared evenly."""
    __tracebackhide__ = True
    whole, count = identify(options.name), sum(len(targets) for _, targets in jobs)
    seconds = None if options.time is None else parse_duration(str(options.time)) / count
    for number, (prepared, targets) in enumerate(jobs, 1):
        identity = whole._replace(name=whole.name + f"/{number}" * (number > 1))
        for target in targets:
            _run(prepared, identity, target, options, seconds)


def _run(
    prepared: Prepared,
    identity: Identity,
    where: Target,
    options: RunOptions,
    seconds: float | None,
) -> None:
    __tracebackhide__ = True
    user_op, corpus, validator = prepared.user_op, options.corpus, options.validator
    settings = options.settings or hypothesis.settings()
    seed = resolve_seed(options.seed, settings, identity.name)
    if corpus is None or corpus is True:
        corpus = read_config().get("corpus", DEFAULT_CORPUS)
    modes = ModeSettings(
        {where.mode: options.mode_options} if options.mode_options else {},
        Path(options.keep) if options.keep else None,
        validator and VALIDATOR,
    )
    spec, wrapping = user_op.spec(identity.name), wrapping_text(prepared.wrapping)
    function = prepared.function
    with FunctionHost(function, spec, user_op.argument_names, where, modes, validator) as host:
        in_flight = InFlight(Corpus(corpus) if corpus else None, identity.name, where)
        harness = _opened(host, in_flight, options.isolate, user_op.is_wide)
        if prepared.without_gradients and forward_only.is_forward_only(harness):
            host.close()
            prepared = prepared.without_gradients()
            prepared.notes.append(forward_only.NOTE)
            return _run(prepared, identity, where, options, seconds)
        session = Session(
            harness=harness,
            user_op=user_op,
            identity=identity,
            function=locate(prepared.fn) if wrapping is not None else "",
            wrapping=wrapping or "",
            corpus=Corpus(corpus) if corpus else None,
            fail_on=options.fail_on,
            waivers=options.waive or {},
            coverage=Coverage(user_op, harness, every_mode="*" in (options.target or "")),
            pristine=host.pristine,
            notes=host.notes,
            seconds=seconds,
            suspects=in_flight.suspects() if host.is_isolated else (),
        )
        try:
            failure = session.run(seed, settings.max_examples)
        finally:
            tally, notes = (
                session.search.tally,
                [prepared.inferred, *prepared.notes, *session.notes],
            )
            died = [_DIED[host.is_isolated]] * bool(in_flight.left_behind)
            notes += [*harness.remarks, *died]
            notes.append(_WEIGHTS * bool(tally.derivatives and prepared.keeps_weights))
            JOURNAL.record(tally, list(filter(None, notes)))
    in_flight.forget()
    if failure is not None:
        failure.args = ("\n  ".join([str(failure), *died]),)
        raised = failure.finding is not None and failure.finding.kind == "error"
        raise _with_hints(failure, prepared) from host.error if raised else None


def _opened(host: FunctionHost, in_flight: InFlight, isolate: bool, wide: bool) -> Harness:
    """The harness to search with. A function that has killed a run is isolated, if it can be."""
    if isolate:
        return host.open(True, wide)
    if in_flight.has_died():
        with contextlib.suppress(UsageError):
            return host.open(True, wide)
    harness = host.open(False, wide)
    host.enter_context(in_flight.recording())
    harness.announce = in_flight.record
    return harness


def _with_hints(failure: Failure, prepared: Prepared) -> Failure:
    hints = [prepared.inferred]
    if prepared.inferred and prepared.keeps_weights:
        hints.append("The model kept its own weights, which the reference must have too.")
    if "no derivative at all" in str(failure):
        hints.append("If none is meant, pass gradients=False, or Input(gradient=False) for one.")
    if (
        failure.finding
        and failure.finding.kind == "error"
        and _WRITE.search(" ".join(str(failure).split()))
    ):
        case = failure.finding.case
        names = json.dumps(list(case.wrt or case.tensors))
        hints.append(f"If it is meant to write to an input, name that, as in mutates={names}.")
    failure.args = ("\n  ".join([str(failure), *filter(None, hints)]),)
    return failure
