"""Several calls as one, so that they share the fixed cost of compiling a graph."""

from __future__ import annotations

from collections.abc import Sequence

from tensorfuzz.model.outcome import Outcome, Returned
from tensorfuzz.workers.execute import Message

# The parts of a call that list positions among its inputs.
_POSITIONS = ("wrt", "constants", "free", "finals", "scalars")


def merge(calls: Sequence[Message], counts: Sequence[int]) -> Message:
    """One call that makes all of these. `counts` says how many outputs each has."""
    merged: Message = {key: [] for key in ("inputs", "aliases", "upstream", *_POSITIONS)}
    definitions, results = [], []
    for number, (call, count) in enumerate(zip(calls, counts)):
        start = len(merged["inputs"])
        for key in _POSITIONS:
            merged[key] += [start + position for position in call[key]]
        merged["aliases"] += [(start + alias, start + owner) for alias, owner in call["aliases"]]
        merged["inputs"] += call["inputs"]
        merged["upstream"] += call["upstream"] or [None] * count
        definitions.append(call["source"].replace("def op(", f"def op_{number}(", 1))
        results.append(f"*op_{number}(*inputs[{start}:{len(merged['inputs'])}]),")
    definitions.append(f"def op(*inputs):\n    return ({' '.join(results)})\n")
    each_earlier = zip(*(call["earlier"] for call in calls))
    merged["earlier"] = [[operand for own in turn for operand in own] for turn in each_earlier]
    derivative = "reverse" if merged["wrt"] else None
    return calls[0] | merged | {"source": "\n".join(definitions), "derivative": derivative}


def split(outcome: Outcome, calls: Sequence[Message], counts: Sequence[int]) -> list[Outcome]:
    """Each call's share of a merged call's outcome; nothing if that cannot be told."""
    if not isinstance(outcome, Returned) or len(outcome.outputs) != sum(counts):
        return []
    if outcome.misplaced:
        return []
    # One output of the wrong shape leaves every member without a gradient.
    if outcome.derivatives and not any(outcome.derivatives):
        return []
    parts: list[Outcome] = []
    inputs = outputs = derivatives = 0
    seeds = sum(len(call["inputs"]) for call in calls)
    for call, count in zip(calls, counts):
        own = [*range(inputs, inputs + len(call["inputs"]))]
        own += range(seeds + outputs, seeds + outputs + count)
        finals = {p: outcome.finals[inputs + p] for p in call["finals"]}
        parts.append(
            Returned(
                outcome.outputs[outputs : outputs + count],
                outcome.derivatives[derivatives : derivatives + len(call["wrt"])],
                tuple(own.index(position) for position in outcome.mutated if position in own),
                strayed=tuple(own.index(p) for p in outcome.strayed if p in own),
                storages=tuple(outcome.storages[p] for p in own) if outcome.storages else (),
                finals=finals,
            )
        )
        inputs, outputs = inputs + len(call["inputs"]), outputs + count
        derivatives += len(call["wrt"])
    return parts
