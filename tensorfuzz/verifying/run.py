"""Verifying the candidates for one problem."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from tensorfuzz.backends.registry import expand_target, get_backend
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.target import ANY_DEVICE, EAGER, Target
from tensorfuzz.verifying.examination import Examination, Terms
from tensorfuzz.verifying.problem import Problem, quietly
from tensorfuzz.verifying.reference import Bench, Reference, Unjudgeable
from tensorfuzz.verifying.scaling import Scaler, Size, TooLarge
from tensorfuzz.verifying.startup import importing
from tensorfuzz.verifying.verdict import FAIL, INCONCLUSIVE, Verdict
from tensorfuzz.verifying.worker import CandidateWorker


@dataclass(frozen=True, kw_only=True)
class Options:
    target: Target
    seed: int
    # For all candidates together.
    seconds: float | None = None
    gradients: bool = False
    given_shape: bool = False


def choose_target(text: str | None) -> Target:
    """By default the first CUDA device, if there is one."""
    if text is None:
        return Target("torch", EAGER, "cuda:0" if torch.cuda.is_available() else "cpu")
    target, *others = expand_target(text)
    if others or (target.backend, target.mode) != ("torch", EAGER) or target.device == ANY_DEVICE:
        raise UsageError(
            f"verify runs PyTorch eagerly on one device, as in torch@cuda, and not on {text}."
        )
    return target


def verify(path: Path, candidates: Sequence[Path], options: Options) -> Iterator[Verdict]:
    """A verdict for each candidate in turn. Raises UsageError for a fault of the problem's."""
    backend, began, device = get_backend("torch"), time.monotonic(), options.target.device
    with contextlib.closing(CandidateWorker(backend, options.target)) as worker:
        if device != "cpu" and not {device, f"{device}:0"} & set(worker.devices):
            raise UsageError(f"torch has no device {device!r}; it has {', '.join(worker.devices)}.")
        problem = Problem(path)
        try:
            with quietly():
                # The meta device imports much of PyTorch.
                with importing():
                    scaler = Scaler(problem)
                sizes = [scaler.nearest_given()] if options.given_shape else scaler.sizes()
        except TooLarge as error:
            yield from (_unchecked(candidate, error) for candidate in candidates)
            return
        bench = Bench(problem, scaler.given.measure.globals, backend, options.target, worker)
        # Large references are not worth their memory.
        kept = functools.lru_cache(1 if options.given_shape else 32)
        reference = kept(functools.partial(_reference, bench))
        terms = Terms(bench, sizes, options.seed, options.gradients, reference)
        for number, candidate in enumerate(candidates):
            seconds = options.seconds
            if seconds is not None:
                left = max(began + seconds - time.monotonic(), 1e-3)
                seconds = left / (len(candidates) - number)
            try:
                with quietly():
                    verdict = Examination(terms, candidate, seconds).run()
            except Unjudgeable as error:
                verdict = _unchecked(candidate, error)
            if options.given_shape and sizes != [scaler.given]:
                _with_smaller_batch(verdict, sizes[0])
            elif verdict.kind in ("error", "shape") and sizes != [scaler.given]:
                verdict.notes.append("If it only promises the given shape, pass --given-shape.")
            yield verdict


def _reference(bench: Bench, size: Size, seed: int, redraws: bool) -> Reference:
    try:
        return Reference(bench, size, seed, redraws)
    except (UsageError, Unjudgeable):
        raise
    except (Exception, SystemExit) as error:
        raise bench.problem.fault(error) from None


def _unchecked(candidate: Path, cause: Exception) -> Verdict:
    return Verdict(candidate, reason=f"Nothing was checked: {cause}.")


def _with_smaller_batch(verdict: Verdict, size: Size) -> None:
    """A failure at a shape that the candidate did not promise proves nothing."""
    shape = list(size.measure.inputs[0])
    verdict.notes.append(f"The given shape does not fit in memory, so the batch was cut: {shape}.")
    if verdict.status == FAIL and verdict.details:
        verdict.status, verdict.kind = INCONCLUSIVE, None
        verdict.reason = f"It fails with a smaller batch than it was promised. {verdict.reason}"
