"""The interface through which the engine runs cases, and its in-process implementation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.device_errors import is_out_of_memory
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.outcome import UNGUARDED, Died, Observed, Outcome, Raised, Result, Returned
from tensorfuzz.model.target import is_accelerator
from tensorfuzz.workers.device_watch import DeviceWatch
from tensorfuzz.workers.execute import Executor, Message, load_runtime
from tensorfuzz.workers.wire import Packed, pack, unpack

_LOST = (
    "The function left its device unusable: {}: {}\n"
    "  Every later call on it fails until this process ends, so the check stopped here. "
    "Pass isolate=True to have the failure shrunk and saved."
)
_LOST_BEFORE = (
    "Nothing was checked, as {} was unusable before the first call: {}: {}\n"
    "  An earlier error in this process may be the cause. "
    "Run this check in a new process, or pass isolate=True."
)


@dataclass(frozen=True)
class LostDevice(Died):
    """The call left its device unusable, so its worker was ended."""

    # The message of the exception.
    error: str = ""


class DeviceLostHere(Exception):
    """A device of this very process is unusable, so no further call can be judged."""

    def __init__(self, message: str, call: Message | None = None) -> None:
        super().__init__(message)
        # The call that caused it; empty if the device was lost before.
        self.call = call or {}


def ran_out_of_memory(outcome: Outcome, device: str) -> bool:
    return isinstance(outcome, Raised) and is_out_of_memory(outcome.message, is_accelerator(device))


class Past(NamedTuple):
    """The ops that a worker has run, and its latest calls."""

    ops: frozenset[str] = frozenset()
    calls: tuple[Message, ...] = ()


class Installation(Protocol):
    """What a framework says about itself once it has been imported."""

    @property
    def version(self) -> str: ...

    @property
    def devices(self) -> list[str]: ...

    @property
    def default_dtypes(self) -> Mapping[str, str]:
        """Fields of `DtypeRules` that the framework reports for itself."""


class Runner(Installation, Protocol):
    """Makes calls in one framework."""

    @property
    def cpu_seconds(self) -> float:
        """The CPU time that calls have taken outside this process."""

    @property
    def past(self) -> Past:
        """What has run since the last restart."""

    def run(self, calls: Sequence[Message], patience: float | None = None) -> list[Outcome]:
        """One outcome for each call, or fewer if the last one is `Died`."""

    def restart(self) -> None:
        """Forget all earlier calls, where that is possible."""

    def close(self) -> None: ...


def _operand(tensor: Tensor | None, strided: bool) -> tuple[Packed, Any] | None:
    if tensor is None:
        return None
    if not strided or (view := tensor.view) is None:
        return pack(tensor.values, tensor.dtype), None
    return pack(tensor.storage, tensor.dtype), (view.axes, view.slices, view.shape)


def _aliases(inputs: Sequence[Tensor]) -> list[tuple[int, int]]:
    """The position of each input that lies in an earlier input's storage, and that input's."""
    first: dict[int, int] = {}
    return [
        (position, owner)
        for position, tensor in enumerate(inputs)
        if tensor.given and (owner := first.setdefault(id(tensor.storage), position)) != position
    ]


def encode(case: Case, source: str, strided: bool, finals: Sequence[str] = ()) -> Message:
    """The message for one call. A backend that is not `strided` gets a copy of each view.

    The reply holds the values that the inputs at the paths `finals` have after the call.
    """
    paths = list(case.tensors)
    inputs = [*case.tensors.values(), *([case.out] if case.out else [])]
    calling = case.program.calling
    return {
        "op": case.op,
        "source": source,
        "inputs": [_operand(tensor, strided) for tensor in inputs],
        "aliases": _aliases(inputs) if strided else [],
        "derivative": case.derivative_kind,
        "wrt": [paths.index(path) for path in case.wrt],
        "upstream": [_operand(tensor, strided) for tensor in case.upstream],
        "tangents": [_operand(case.tangents[path], strided) for path in case.wrt if case.tangents],
        "constants": [paths.index(path) for path in case.constants],
        "free": [paths.index(path) for path in case.free],
        "options": case.options,
        "device": case.device,
        "finals": [paths.index(path) for path in finals],
        "scalars": [paths.index(path) for path in calling.scalars],
        "earlier": [[_operand(call[p], strided) for p in paths] for call in calling.earlier],
        "autocast": calling.autocast,
    }


def guarded(call: Message, case: Case, is_users: bool, thorough: bool) -> Message:
    """The call, between guard bands. A `thorough` one is rerun under other conditions."""
    names = [*case.tensors, *["out"] * bool(case.out)]
    names += ["the upstream gradient"] * len(call["upstream"])
    names += ["a tangent"] * len(call["tangents"])
    return call | {"guard": {"names": names, "is_users": is_users, "thorough": thorough}}


def decode(reply: Message) -> Outcome:
    if "lost" in reply:
        exception, error = reply["lost"]
        return LostDevice("crash", f"lost its device to {exception}: {error}", error=error)
    return _answer(reply)


def _answer(reply: Message) -> Returned | Raised:
    observed = UNGUARDED
    if (seen := reply.get("observed")) and any(seen.values()):
        reruns, remarks = map(_answer, seen.get("reruns", ())), seen.get("remarks", ())
        observed = Observed(**seen | {"reruns": tuple(reruns), "remarks": tuple(remarks)})
    if "raised" in reply:
        return replace(Raised(*reply["raised"]), observed=observed)
    return Returned(
        tuple(Result(unpack(packed), packed[0]) for packed in reply["outputs"]),
        tuple(packed and Result(unpack(packed), packed[0]) for packed in reply["derivatives"]),
        tuple(reply["mutated"]),
        tuple(map(tuple, reply["misplaced"])),
        tuple(reply["strayed"]),
        tuple(reply["storages"]),
        {position: Result(unpack(packed), packed[0]) for position, packed in reply["finals"]},
        tuple(reply["rewrites"]),
        observed,
    )


class LocalRunner:
    """Runs calls in this process, where closures and debuggers work and a crash is fatal.

    Raises DeviceLostHere if a call's device is unusable, before the call or after it.
    """

    def __init__(self, backend: Backend, mode: str, functions: Mapping[str, Any]) -> None:
        self._executor = Executor(load_runtime(backend.runtime) | dict(functions), mode)
        self._watch = DeviceWatch(self._executor)
        self._lost: DeviceLostHere | None = None
        description = self._executor.describe()
        self.version: str = description["version"]
        self.devices: list[str] = description["devices"]
        self.default_dtypes: Mapping[str, str] = description["default_dtypes"]
        self.cpu_seconds, self.past = 0.0, Past()

    def run(self, calls: Sequence[Message], patience: float | None = None) -> list[Outcome]:
        # Overflow on a hostile input is expected, and a suite may turn warnings into errors.
        with np.errstate(all="ignore"):
            return list(map(self._run, calls))

    def _run(self, call: Message) -> Outcome:
        if self._lost is None and (error := self._watch.start(call["device"])):
            self._lost = DeviceLostHere(_LOST_BEFORE.format(call["device"], *error))
        if self._lost is None:
            if "lost" not in (reply := self._watch.run(call)):
                return decode(reply)
            self._lost = DeviceLostHere(_LOST.format(*reply["lost"]), call)
        raise self._lost

    def restart(self) -> None:
        pass

    def close(self) -> None:
        pass
