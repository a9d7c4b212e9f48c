"""Running calls in a mode that builds graphs, and building as few of them as possible."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tensorfuzz.backends.backend import Backend, Mode
from tensorfuzz.backends.source import stage_source
from tensorfuzz.model.case import PROGRAM, Case, Tensor
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.outcome import Died, Outcome, Raised, Returned
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz.model.target import EAGER
from tensorfuzz.workers.bundles import merge, split
from tensorfuzz.workers.execute import Message
from tensorfuzz.workers.runner import Past, Runner, encode, ran_out_of_memory

_NOT_RUN = Raised("NotImplementedError", "its graph failed on an earlier case", declined=True)
_KEY_PARTS = (
    *("source", "aliases", "derivative", "wrt", "constants", "free", "options", "device"),
    *("earlier", "autocast"),
)


class _Structure(NamedTuple):
    """The calls of one list that can share a graph."""

    positions: list[int]
    calls: list[Message]
    # How many outputs each has; 0 if no rehearsal has told.
    outputs: int


def _graph_key(call: Message) -> str:
    """Calls with one key differ only in the values that they feed to the graph."""
    operands = [*call["inputs"], *call["upstream"], *call["tangents"]]
    signature = [operand and (operand[0][0], operand[0][2], operand[1]) for operand in operands]
    digest = hashlib.sha256(repr((signature, [call[part] for part in _KEY_PARTS])).encode())
    for position in call["constants"]:
        digest.update(call["inputs"][position][0][3])
    return digest.hexdigest()[:16]


def _marked(outcome: Outcome, mode: Mode) -> Outcome:
    if isinstance(outcome, Raised) and mode.declines(outcome.exception, outcome.message):
        return replace(outcome, declined=True)
    return outcome


def _as_fixed_batch(outcome: Outcome, mode: Mode) -> Outcome:
    """For a graph with a free dim: a refusal, if the exception says that the size is needed."""
    if not (isinstance(outcome, Raised) and mode.fixed_batch):
        return outcome
    if not re.search(mode.fixed_batch, f"{outcome.exception}: {outcome.message}", re.DOTALL):
        return outcome
    return Raised("NotImplementedError", f"it needs a fixed batch size: {outcome.message}")


def in_mode(
    runner: Runner, backend: Backend, mode: str, settings: ModeSettings | None = None
) -> Runner:
    """A runner for this mode, from one that runs calls eagerly."""
    if backend.modes[mode].function is None or isinstance(runner, GraphRunner):
        return runner
    return GraphRunner(runner, backend, mode, settings or ModeSettings())


class GraphRunner:
    def __init__(self, eager: Runner, backend: Backend, mode: str, settings: ModeSettings) -> None:
        self.eager, self._name, self._mode = eager, mode, backend.modes[mode]
        self._eager_mode = backend.modes[EAGER]
        # What eager says it lacks, a graph lacks too.
        lacks = "|".join(filter(None, (self._mode.lacks, self._eager_mode.lacks)))
        self._mode = replace(self._mode, lacks=lacks)
        self.options = dict(settings.options.get(mode, {}))
        self.keep = settings.keep if self._mode.exports else None
        self.validator = settings.validator if self._mode.exports else None
        # The keys of the graphs that this worker has built, and how many all workers have.
        self._built: set[str] = set()
        self.graphs = 0
        # How often each of the compiler's rewrites has run.
        self.rewrites: Counter[str] = Counter()
        self._checked = False

    @property
    def version(self) -> str:
        self._check_set_up()
        return self.eager.version

    @property
    def devices(self) -> list[str]:
        return self.eager.devices

    @property
    def default_dtypes(self) -> Mapping[str, str]:
        return self.eager.default_dtypes

    @property
    def cpu_seconds(self) -> float:
        return self.eager.cpu_seconds

    @property
    def past(self) -> Past:
        # To run its calls again would be to build their graphs again.
        return Past(self.eager.past.ops)

    def restart(self) -> None:
        self._built.clear()
        self.eager.restart()

    def close(self) -> None:
        self.eager.close()

    def _check_set_up(self) -> None:
        """A missing package or a mistyped option must not come back as a finding."""
        if self._checked:
            return
        mode = self._mode
        imports = (
            [f"{mode.importer}()"] if mode.importer else map("import {}".format, mode.requires)
        )
        if (failure := self._try(*imports)) is not None:
            raise UsageError(f"The mode {self._name} cannot start: {failure}. Run: {mode.install}")
        if self.validator and ":" in self.validator:
            load = f"assert callable(find_validator({self.validator!r})), 'it is no function'"
            if (failure := self._try(load)) is not None:
                raise UsageError(f"Cannot load the validator {self.validator}: {failure}")
        if self.options:
            case = Case.of("", {"x": Tensor(np.ones(2, np.float32))}).with_staging(
                options=self.options
            )
            call = encode(case, "def op(x):\n    return (x + x,)\n", strided=False)
            (outcome,) = self.eager.run([self._staged(call, None, None)], self._mode.patience)
            if not isinstance(outcome, Returned):
                reason = " ".join(outcome.message.split())[:300]
                raise UsageError(f"The mode {self._name} does not take {self.options}: {reason}")
        self._checked = True

    def _try(self, *statements: str) -> str | None:
        """Run statements beside the framework, and say why they failed if they did."""
        source = "def op():\n" + "".join(f"    {line}\n" for line in (*statements, "return ()"))
        (outcome,) = self.eager.run([encode(Case.of("", {}), source, False)], self._mode.patience)
        return None if isinstance(outcome, Returned) else outcome.message

    def run(self, calls: Sequence[Message], patience: float | None = None) -> list[Outcome]:
        """One outcome for each call. Here a `Died` does not end the list."""
        self._check_set_up()
        groups: dict[str, list[int]] = {}
        for position, call in enumerate(calls):
            groups.setdefault(_graph_key(call), []).append(position)
        outcomes: dict[int, Outcome] = {}
        structures = []
        patience = patience or self._mode.patience
        # A caller that waits longer, to be sure of a hang, does so for the rehearsal too.
        eager_patience = self._eager_mode.patience * max(patience / self._mode.patience, 1)
        for key, positions in groups.items():
            outputs = 0
            # What fails eagerly is not worth a graph, and would spoil one that it shared.
            while positions and not outputs and self._mode.rehearses and key not in self._built:
                (rehearsal,) = self.eager.run([calls[positions[0]]], eager_patience)
                if isinstance(rehearsal, Returned) and rehearsal.outputs:
                    outputs = len(rehearsal.outputs)
                else:
                    outcomes[positions.pop(0)] = _marked(rehearsal, self._eager_mode)
                if isinstance(rehearsal, Died):
                    self._built.clear()
                    outcomes |= dict.fromkeys(positions, _NOT_RUN)
                    positions = []
            if positions:
                structures.append(_Structure(positions, [calls[p] for p in positions], outputs))
        for bundle in self._bundles(structures):
            results = self._run_bundle(bundle, patience)
            for structure, result in zip(bundle, results):
                outcomes |= dict(zip(structure.positions, result))
        return [outcomes[position] for position in range(len(calls))]

    def _bundles(self, structures: list[_Structure]) -> list[list[_Structure]]:
        if self._mode.bundle == 1 or self.keep or self.validator:
            return [[structure] for structure in structures]
        alike: dict[object, list[_Structure]] = {}
        # Converters mostly fail by dtype, and halving a bundle finds neighbours sooner.
        for structure in sorted(structures, key=lambda s: [x[0][0] for x in s.calls[0]["inputs"]]):
            first = structure.calls[0]
            kind = (
                first["device"],
                repr(first["options"]),
                first["autocast"],
                len(first["earlier"]),
            )
            # One that was not rehearsed has a graph of its own already.
            alike.setdefault(kind if structure.outputs else id(structure), []).append(structure)
        size = self._mode.bundle
        return [same[i : i + size] for same in alike.values() for i in range(0, len(same), size)]

    def _run_bundle(self, bundle: list[_Structure], patience: float) -> list[list[Outcome]]:
        if len(bundle) == 1:
            return [self._run_graph(bundle[0].calls, patience)]
        counts, turns = [s.outputs for s in bundle], max(len(s.calls) for s in bundle)
        rounds = [[s.calls[turn % len(s.calls)] for s in bundle] for turn in range(turns)]
        merged = [merge(members, counts) | {"scope": self._mode.bundle_scope} for members in rounds]
        outcomes = self._run_graph(merged, patience)
        parts = [split(outcome, members, counts) for outcome, members in zip(outcomes, rounds)]
        if all(parts):
            return [[part[k] for part in parts[: len(s.calls)]] for k, s in enumerate(bundle)]
        # Any one member may be to blame.
        half = len(bundle) // 2
        return self._run_bundle(bundle[:half], patience) + self._run_bundle(bundle[half:], patience)

    def _run_graph(self, calls: list[Message], patience: float) -> list[Outcome]:
        """Run calls that share a graph. The first builds it; if that fails, so would the rest."""
        key = _graph_key(calls[0])
        if key not in self._built:
            if len(self._built) >= self._mode.lifetime:
                self.restart()
            self._built.add(key)
            self.graphs += 1
        keep = str(self.keep.resolve() / f"{self._name}-{key}") if self.keep else None
        first = self._staged(calls[0], keep, self.validator)
        outcomes = self.eager.run([first], patience)
        if first["free"]:
            outcomes = [_as_fixed_batch(outcomes[0], self._mode)]
        if isinstance(outcomes[0], Returned) and calls[1:]:
            # Most of a mode's patience is for building.
            rest = [call | {"graph": first["graph"]} for call in calls[1:]]
            outcomes += self.eager.run(rest, max(self._eager_mode.patience, patience / 10))
        self.rewrites.update(name for one in outcomes for name in getattr(one, "rewrites", ()))
        failed = [outcome for outcome in outcomes if not isinstance(outcome, Returned)]
        # A mode that declines a call does so before it has touched the framework.
        harmful = any(
            getattr(outcome, "exception", "") != "NotImplementedError" for outcome in failed
        )
        if harmful and (self._mode.fragile or isinstance(failed[-1], Died)):
            self.restart()
        mode = self._mode
        if first["op"] == PROGRAM and mode.programs.lacks:
            mode = replace(mode, lacks=f"{mode.lacks}|{mode.programs.lacks}")
        outcomes = [_marked(outcome, mode) for outcome in outcomes]
        lacking = isinstance(outcomes[0], Raised) and outcomes[0].declined
        lacking |= ran_out_of_memory(outcomes[0], first["device"])
        return outcomes + [outcomes[0] if lacking else _NOT_RUN] * (len(calls) - len(outcomes))

    def _staged(self, call: Message, keep: str | None, validator: str | None) -> Message:
        stage = stage_source(self._mode, call["constants"], call["free"], call["options"], keep)
        graph = {"key": (_graph_key(call), stage, validator), "stage": stage, "keep": keep}
        return call | {"graph": graph | {"inside": self._mode.inside, "validator": validator}}
