"""Running calls in a mode that builds graphs, and building as few of them as possible."""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tensorfuzz.backends.backend import Mode
from tensorfuzz.backends.source import stage_source
from tensorfuzz.model.outcome import Died, Outcome, Raised, Returned
from tensorfuzz.workers.bundles import merge, split
from tensorfuzz.workers.execute import Message
from tensorfuzz.workers.runner import Runner

_UNBUILT = Raised("NotImplementedError", "its graph failed on an earlier case", declined=True)


@dataclass(frozen=True)
class Artefacts:
    """What the user wants done with each exported graph."""

    keep: Path | None = None
    # "module:function", or the name of a function that was given to the runner.
    validator: str | None = None


def graph_key(call: Message) -> str:
    """Calls with one key differ only in the values that they feed to the graph."""
    operands = [*call["inputs"], *call["upstream"], *call["tangents"]]
    signature = [operand and (operand[0][0], operand[0][2], operand[1]) for operand in operands]
    baked = [call["inputs"][position][0][3].hex() for position in call["constants"]]
    rest = [call[key] for key in ("source", "derivative", "wrt", "constants", "free", "device")]
    identity = repr((signature, baked, rest, sorted(call["options"].items())))
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


class GraphRunner:
    """Runs calls in a mode, by way of a runner that would otherwise run them eagerly."""

    def __init__(self, eager: Runner, mode: Mode, artefacts: Artefacts | None = None) -> None:
        self.eager, self._mode = eager, mode
        self._artefacts = artefacts if artefacts and mode.exports else Artefacts()
        # The keys of the graphs that this worker has built, and how many all workers have.
        self._built: set[str] = set()
        self.graphs = 0

    @property
    def version(self) -> str:
        return self.eager.version

    @property
    def devices(self) -> list[str]:
        return self.eager.devices

    def restart(self) -> None:
        self._built.clear()
        self.eager.restart()

    def close(self) -> None:
        self.eager.close()

    def run(self, calls: Sequence[Message], patience: float | None = None) -> list[Outcome]:
        """One outcome for each call. Here a `Died` does not end the list."""
        groups: dict[str, list[int]] = {}
        for position, call in enumerate(calls):
            groups.setdefault(graph_key(call), []).append(position)
        outcomes: dict[int, Outcome] = {}
        ready: list[tuple[list[int], int]] = []
        for key, positions in groups.items():
            outputs = 0
            # What fails eagerly is not worth a graph, and would spoil one that it shared.
            while positions and self._mode.rehearses and key not in self._built:
                (rehearsal,) = self.eager.run([calls[positions[0]]])
                if isinstance(rehearsal, Returned):
                    outputs = len(rehearsal.outputs)
                    break
                outcomes[positions.pop(0)] = rehearsal
                if isinstance(rehearsal, Died):
                    self._built.clear()
            if positions:
                ready.append((positions, outputs))
        for members in self._bundles(ready, calls):
            fills = [[calls[position] for position in positions] for positions, _ in members]
            results = self._run_bundle(fills, [outputs for _, outputs in members])
            for (positions, _), result in zip(members, results):
                outcomes |= dict(zip(positions, result))
        return [outcomes[position] for position in range(len(calls))]

    def _bundles(
        self, ready: list[tuple[list[int], int]], calls: Sequence[Message]
    ) -> list[list[tuple[list[int], int]]]:
        """Sort structures into those that can share a graph."""
        alike: dict[bytes, list[tuple[list[int], int]]] = {}
        for positions, outputs in ready:
            call = calls[positions[0]]
            # A graph that is built already, and so was not rehearsed, stays by itself.
            kind = (call["device"], call["options"], not outputs and positions[0] + 1)
            alike.setdefault(pickle.dumps(kind), []).append((positions, outputs))
        size = self._mode.bundle if self._artefacts == Artefacts() else 1
        return [
            members[start : start + size]
            for members in alike.values()
            for start in range(0, len(members), size)
        ]

    def _run_bundle(self, fills: list[list[Message]], counts: list[int]) -> list[list[Outcome]]:
        if len(fills) == 1:
            return [self._run_graph(fills[0])]
        rounds = [[own[turn % len(own)] for own in fills] for turn in range(max(map(len, fills)))]
        outcomes = self._run_graph([merge(members, counts) for members in rounds])
        parts = [split(outcome, members, counts) for outcome, members in zip(outcomes, rounds)]
        if all(parts):
            return [[part[k] for part in parts[: len(own)]] for k, own in enumerate(fills)]
        # Any one member may be to blame.
        half = len(fills) // 2
        first = self._run_bundle(fills[:half], counts[:half])
        return first + self._run_bundle(fills[half:], counts[half:])

    def _run_graph(self, calls: list[Message]) -> list[Outcome]:
        """Run calls that share a graph. The first builds it; if that fails, so would the rest."""
        key = graph_key(calls[0])
        if key not in self._built:
            if len(self._built) >= self._mode.lifetime:
                self.restart()
            self.graphs += 1
        keep = self._artefacts.keep and str(self._artefacts.keep.resolve() / key)
        first = calls[0]
        stage = stage_source(self._mode, first["constants"], first["free"], first["options"], keep)
        graph = {"key": key, "stage": stage, "inside": self._mode.inside}
        graph["validator"] = self._artefacts.validator
        staged = [call | {"graph": graph} for call in calls]
        self._built.add(key)
        outcomes = self.eager.run(staged[:1], self._mode.patience)
        if isinstance(outcomes[0], Returned) and staged[1:]:
            outcomes += self.eager.run(staged[1:], self._mode.patience)
        failed = [outcome for outcome in outcomes if not isinstance(outcome, Returned)]
        if failed and (self._mode.fragile or isinstance(failed[-1], Died)):
            self.restart()
        return [*map(self._marked, outcomes), *[_UNBUILT] * (len(calls) - len(outcomes))]

    def _marked(self, outcome: Outcome) -> Outcome:
        if isinstance(outcome, Raised) and self._mode.declines(outcome.exception, outcome.message):
            return replace(outcome, declined=True)
        return outcome
