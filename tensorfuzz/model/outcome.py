"""What a target did with a case."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tensorfuzz_strategies.numerics import Array


class Result(NamedTuple):
    values: Array  # a dtype that NumPy lacks arrives as float32
    dtype: str


@dataclass(frozen=True)
class Observed:
    """What the guards saw of a call."""

    # A summary of each memory fault, by its symptom.
    faults: Mapping[str, str] = field(default_factory=dict)
    # How the call was made, and in words the configuration of each autotuned kernel.
    conditions: dict[str, Any] = field(default_factory=dict)
    configuration: str = ""
    # The same call under other conditions, where that gave something else.
    reruns: tuple[Returned | Raised, ...] = ()
    # For a rerun: what it shows. With other poison, a symptom and the first element that changed.
    words: str = ""
    symptom: str = ""
    place: tuple = ()
    # What a summary should say, such as what could not be guarded.
    remarks: tuple[str, ...] = ()


UNGUARDED = Observed()


@dataclass(frozen=True)
class Returned:
    outputs: tuple[Result, ...]
    # One for each of the case's `wrt`, or in forward mode for each output. None means zero.
    derivatives: tuple[Result | None, ...] = ()
    # The positions of the inputs that the call changed; upstream gradients follow the inputs.
    mutated: tuple[int, ...] = ()
    # The position and the device of each output that is not where the call was made.
    misplaced: tuple[tuple[int, str], ...] = ()
    # Those of `mutated` that are views, and whose storage changed outside the view.
    strayed: tuple[int, ...] = ()
    # For each input and then each output, the address of its storage. None where that is unknown.
    storages: tuple[int | None, ...] = ()
    # By position, the values that inputs had after the call, where those were asked for.
    finals: Mapping[int, Result] = field(default_factory=dict)
    # The compiler's rewrites that ran while the call's graph was built.
    rewrites: tuple[str, ...] = ()
    observed: Observed = UNGUARDED


@dataclass(frozen=True)
class Raised:
    exception: str
    message: str
    # The target has no tensors of an input's dtype, or says that it lacks the op.
    declined: bool = False
    # Where it came from: "inputs" (placing them), "call", or "result" (which was no tensor).
    stage: str = "call"
    # The code under test raised it itself, and not a framework that it called.
    deliberate: bool = field(default=False, compare=False)
    observed: Observed = UNGUARDED


@dataclass(frozen=True)
class Died:
    kind: str  # "crash" or "hang"
    message: str
    # It hung without using the CPU, as in a deadlock.
    idle: bool = False


Outcome = Returned | Raised | Died
