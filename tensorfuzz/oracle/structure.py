"""The checks that need no bound: devices, shapes, dtypes, unchanged inputs and shared memory."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

from tensorfuzz.model.case import UPSTREAM, Case
from tensorfuzz.model.finding import STRAY_WRITE, Evidence, Mismatch
from tensorfuzz.model.outcome import Result, Returned
from tensorfuzz.ops.spec import OpSpec
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz_strategies.numerics import (
    DTYPES,
    INTEGER,
    ROUNDED,
    cast,
    float_info,
    kind_of,
    widen,
)


def misplaced_outputs(case: Case, outcome: Returned) -> Iterator[Mismatch]:
    for position, device in outcome.misplaced:
        evidence = Evidence("device", position, (), device, case.device.removesuffix(":0"))
        summary = f"Output {position} is on {device}, expected on {case.device}."
        yield Mismatch("dtype", "wrong", summary, evidence, symptom="wrong device")


def misshapen_outputs(expectation: Expectation, outcome: Returned) -> Iterator[Mismatch]:
    """A wrong number of outputs, or else each wrong shape and each wrong dtype."""
    count, wanted = len(outcome.outputs), len(expectation.outputs)
    if count != wanted:
        evidence = Evidence("count", got=count, expected=wanted)
        yield Mismatch("shape", "wrong", f"There are {count} outputs, expected {wanted}.", evidence)
        return
    for position, (result, expected, dtype) in enumerate(
        zip(outcome.outputs, expectation.outputs, expectation.dtypes)
    ):
        name = f"Output {position}" if count > 1 else "The output"
        if result.values.shape != expected.shape:
            got, right = str(list(result.values.shape)), str(list(expected.shape))
            evidence = Evidence("shape", position, (), got, right)
            yield Mismatch("shape", "wrong", f"{name} has shape {got}, expected {right}.", evidence)
        if not _has_dtype(result, dtype):
            evidence = Evidence("dtype", position, (), result.dtype, dtype)
            summary = f"{name} is {result.dtype}, expected {dtype}."
            yield Mismatch("dtype", "wrong", summary, evidence)


def _has_dtype(result: Result, dtype: str) -> bool:
    return result.dtype == dtype or (dtype == "integer" and result.dtype in INTEGER)


def mutations(spec: OpSpec, case: Case, outcome: Returned) -> Iterator[Mismatch]:
    """Each operand that changed and may not, and each write between the elements of a view."""
    names = [f"its input {path}" for path in case.tensors] + ["its out buffer"] * bool(case.out)
    written = {"inplace": 0, "out": len(case.tensors)}.get(case.form)
    names += ["the upstream gradient"] * len(case.upstream) + ["a tangent"] * len(case.tangents)
    keys = [*case.tensors, *[UPSTREAM] * (len(names) - len(case.tensors))]
    for position in outcome.mutated:
        evidence = Evidence("input", position)
        if position != written and keys[position] not in spec.mutates:
            summary = f"The call changed {names[position]}."
            if not spec.policy.part_of_framework:
                declared = json.dumps([*spec.mutates, keys[position]])
                summary += f" If it is meant to, pass mutates={declared}."
            yield Mismatch("mutation", "wrong", summary, evidence)
        if position in outcome.strayed:
            summary = f"The call wrote to the storage of {names[position]}, outside that view."
            yield Mismatch("mutation", "wrong", summary, evidence, symptom=STRAY_WRITE)


def aliases(expectation: Expectation, outcome: Returned) -> Iterator[Mismatch]:
    """The first output that shares memory where it should not, or the other way round."""
    got, inputs = outcome.storages, list(expectation.case.tensors)
    if len(got) != len(wanted := expectation.storages() if got else []):
        return
    for later in range(len(inputs), len(got)):
        for earlier in range(later):
            if None in (got[later], got[earlier], wanted[later], wanted[earlier]):
                continue
            shares = got[later] == got[earlier]
            if shares != (wanted[later] == wanted[earlier]):
                names = [*inputs, *map(expectation.output_name, range(len(got) - len(inputs)))]
                words = ("separate", "shared")
                evidence = Evidence("alias", later, (earlier,), words[shares], words[not shares])
                summary = (
                    f"{names[later]} shares memory with {names[earlier]}, and should not."
                    if shares
                    else f"{names[later]} does not share memory with {names[earlier]}, and should."
                )
                yield Mismatch("alias", "wrong", summary, evidence, symptom=words[shares])
                return


def stand_in(expectation: Expectation, position: int) -> Result:
    """The right result, to take the place of one that has been judged or that cannot be."""
    dtype = expectation.dtypes[position].replace("integer", "int64")
    return Result(widen(cast(expectation.outputs[position], dtype)), dtype)


def comparable(expectation: Expectation, outcome: Returned) -> tuple[set[str], Returned]:
    """For outputs of a wrong shape or dtype: what cannot be judged, and the rest in right ones."""
    given = dict(enumerate(outcome.outputs))
    positions = range(len(expectation.outputs))
    results = [_conformed(expectation, p, given[p]) if p in given else None for p in positions]
    unjudged = set()
    if not any(results) or (expectation.spec.observe and not all(results)):
        unjudged.add("value")
    # Runtimes take no derivative of such an output, or take it in that output's precision.
    is_whole = len(given) == len(results) and all(
        result and result.values.shape == given[p].values.shape and _has_dtype(result, dtype)
        for p, result, dtype in zip(positions, results, expectation.dtypes)
    )
    if not is_whole or not any(outcome.derivatives):
        unjudged.add("gradient")
    outputs = tuple(result or stand_in(expectation, p) for p, result in zip(positions, results))
    return unjudged, replace(outcome, outputs=outputs)


def _conformed(expectation: Expectation, position: int, result: Result) -> Result | None:
    """Without stray dims of size 1, and in the narrower of its own and the expected dtype."""
    right = stand_in(expectation, position)
    if result.dtype not in DTYPES or result.values.squeeze().shape != right.values.squeeze().shape:
        return None
    dtype = right.dtype
    if result.dtype in kind_of(dtype):
        dtype = min(dtype, result.dtype, key=_digits)
    return Result(widen(cast(result.values.reshape(right.values.shape), dtype)), dtype)


def _digits(dtype: str) -> float:
    return 1 / float_info(dtype).eps if dtype in ROUNDED else cast(0, dtype).itemsize
