"""The JSON of one entry. docs/corpus.md describes the format."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, Literal

import msgspec

from tensorfuzz.corpus.programs import Name, SavedProgram, dump_program, load_program
from tensorfuzz.corpus.tensors import decode, encode
from tensorfuzz.model.case import (
    DERIVATIVES,
    FORMS,
    FUNCTION,
    NESTED,
    PROGRAM,
    Case,
    Derivative,
    Program,
    Staging,
    Statement,
    Tensor,
)
from tensorfuzz.model.finding import Evidence, Finding, Frequency, Mismatch
from tensorfuzz.model.manner import Manner
from tensorfuzz.model.tags import read_tag
from tensorfuzz.model.target import Target
from tensorfuzz_strategies.numerics import FLOAT8

FORMAT = 2
MAX_CALLS = 1024
# Of JSON arrays and objects, anywhere in the file.
MAX_DEPTH = 32
_Index = Annotated[int, msgspec.Meta(ge=0)]
_Count = Annotated[int, msgspec.Meta(ge=1, le=10**6)]
_STRING = re.compile(r'"[^"\\]*+(?:\\.?[^"\\]*+)*+"?', re.DOTALL)
_BRACKET = re.compile(r"[][{}]")


class _Call(msgspec.Struct, omit_defaults=True):
    # Pairs, because their order matters and tools sort the keys of objects.
    args: list[tuple[Name, Any]]
    form: str = FUNCTION
    derivative: str | None = None
    wrt: tuple[str, ...] = ()
    upstream: tuple[Any, ...] = ()
    tangents: dict[str, Any] = {}
    out: Any = None
    constants: tuple[str, ...] = ()
    free: tuple[str, ...] = ()
    options: dict[str, Any] = {}
    invalid: str | None = None
    device: str = "cpu"
    program: SavedProgram | None = None


class _Evidence(msgspec.Struct):
    source: Literal[
        "output", "derivative", "input", "shape", "dtype", "count", "device", "alias", "guard"
    ]
    position: _Index
    indices: tuple[_Index, ...]
    got: Any
    expected: Any
    bound: Any


class _Conditions(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    guard: bool = False
    poison: Annotated[int, msgspec.Meta(ge=0, le=255)] | None = None
    resizes: bool = False
    triton: bool = False
    config: _Index = 0
    order: Literal["backward", "together"] | None = None
    spread: bool = False


class _Seen(msgspec.Struct):
    # Null for any size.
    error: Annotated[float, msgspec.Meta(ge=0)] | None
    other_sign: bool = False
    steady: bool = True


class _Entry(msgspec.Struct, omit_defaults=True, kw_only=True):
    format: int
    id: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_-]*\Z")]
    op: str
    target: str
    kind: Literal[
        "value",
        "gradient",
        "shape",
        "dtype",
        "mutation",
        "alias",
        "memory",
        "error",
        "crash",
        "hang",
    ]
    severity: Literal["imprecise", "edge", "wrong", "crash"]
    status: Literal["new", "known", "fixed"]
    reason: str = ""
    link: str = ""
    summary: str
    symptom: str = ""
    frequency: tuple[_Count, _Count] | None = None
    conditions: _Conditions | None = None
    trigger: tuple[str, ...]
    notes: tuple[str, ...] = ()
    command: str = ""
    function: str = ""
    wrapping: str = ""
    versions: dict[str, str]
    evidence: _Evidence | None = None
    seen: _Seen | None = None
    calls: Annotated[list[_Call], msgspec.Meta(min_length=1, max_length=MAX_CALLS)]


def _saved(case: Case, files: dict[str, bytes], readable: bool = True) -> _Call:
    saved = partial(encode, files=files, readable=readable)
    return _Call(
        args=[] if case.is_program else [(k, saved(v)) for k, v in case.args.items()],
        form=case.form,
        derivative=case.derivative_kind,
        wrt=case.wrt,
        upstream=tuple(saved(tensor) for tensor in case.upstream) or (),
        tangents={path: saved(tensor) for path, tensor in case.tangents.items()},
        out=saved(case.out),
        constants=case.constants,
        free=case.free,
        options=case.options,
        invalid=case.invalid,
        device=case.device,
        program=dump_program(case.program, files) if case.is_program else None,
    )


def dump_calls(cases: Sequence[Case]) -> bytes:
    """Calls as MessagePack, which is quick enough to write before each is made."""
    files: dict[str, bytes] = {}
    calls = [_saved(case, files, readable=False) for case in cases]
    return msgspec.msgpack.encode((calls, files))


def load_calls(op: str, data: bytes) -> list[Case]:
    """The inverse of `dump_calls`. Raises ValueError."""
    calls, files = msgspec.msgpack.decode(data, type=tuple[list[_Call], dict[str, bytes]])
    return [_case(op, call, lambda name, size: files.get(name, b"")) for call in calls]


def dump_entry(finding: Finding) -> tuple[bytes, dict[str, bytes]]:
    """The entry's text, and the files that it refers to."""
    files: dict[str, bytes] = {}
    calls = [_saved(case, files) for case in finding.calls]
    mismatch, evidence = finding.mismatch, None
    if (seen := mismatch.evidence) is not None:
        numbers = (encode(value, files) for value in (seen.got, seen.expected, seen.bound))
        evidence = _Evidence(seen.source, seen.position, seen.indices, *numbers)  # type: ignore[arg-type]
    entry = {
        # The oldest format that can hold it, so that a team can mix releases.
        "format": 2 if _is_beyond_format_1(finding) else 1,
        "id": finding.id,
        "op": finding.op,
        "target": str(finding.target),
        "kind": finding.kind,
        "severity": finding.severity,
        "status": finding.status,
        "reason": finding.reason,
        "link": finding.link,
        "summary": mismatch.summary,
        "symptom": mismatch.symptom,
        **({"frequency": tuple(mismatch.frequency)} if mismatch.frequency else {}),
        **({"conditions": mismatch.conditions} if mismatch.conditions else {}),
        "trigger": list(map(str, finding.trigger)),
        "notes": finding.notes,
        "command": finding.command,
        "function": finding.function,
        **({"wrapping": finding.wrapping} if finding.wrapping else {}),
        "versions": finding.versions,
        "evidence": evidence,
        **({"seen": _saved_manner(finding.seen)} if finding.seen else {}),
        "calls": calls,
    }
    return (_pretty(msgspec.to_builtins(entry)) + "\n").encode(), files


def _saved_manner(seen: Manner) -> _Seen:
    error = None if math.isinf(seen.error) else float(f"{seen.error:.3g}")
    return _Seen(error, seen.other_sign, seen.steady)


def _manner(seen: _Seen) -> Manner:
    return Manner(math.inf if seen.error is None else seen.error, seen.other_sign, seen.steady)


def _is_beyond_format_1(finding: Finding) -> bool:
    has_float8 = any(t.dtype in FLOAT8 for case in finding.calls for t in case.tensors.values())
    return (
        finding.case.is_program
        or finding.kind in ("alias", "memory")
        or bool(finding.wrapping)
        or has_float8
    )


def _pretty(data: Any, indent: str = "") -> str:
    """JSON with one line for each value that fits on one."""
    flat, inner = json.dumps(data), indent + "  "
    if len(indent + flat) <= 100 or not isinstance(data, dict | list | tuple):
        return flat
    if isinstance(data, dict):
        lines = (
            f"{inner}{json.dumps(key)}: {_pretty(value, inner)}" for key, value in data.items()
        )
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if all(isinstance(item, int) for item in data):
        return flat
    return "[\n" + ",\n".join(inner + _pretty(item, inner) for item in data) + f"\n{indent}]"


def _parse(data: bytes) -> Any:
    try:
        text = data.decode(json.detect_encoding(data), "surrogatepass")
    except UnicodeError as error:
        raise ValueError(f"it is not UTF-8 text: {error}") from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        depth = 0
        for bracket in _BRACKET.finditer(_STRING.sub("", text)):
            depth += 1 if bracket[0] in "[{" else -1
            if depth > MAX_DEPTH:
                raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    try:
        return json.loads(text)
    except ValueError as error:
        raise ValueError(f"it is not valid JSON, or is cut short: {error}") from None


def with_triage(text: bytes, status: str, reason: str, link: str) -> bytes:
    """An entry's text with another status. Fields that a later version has added are kept."""
    data = _parse(text) | {"status": status, "reason": reason, "link": link}
    return (_pretty(data) + "\n").encode()


def load_entry(text: bytes, read: Callable[[str, int], bytes]) -> Finding:
    """Raises ValueError, with the cause, for anything but a whole and valid entry."""
    data = _parse(text)
    number = data.get("format") if isinstance(data, dict) else None
    if not isinstance(number, int) or number < 1:
        raise ValueError('it has no format number, as in "format": 1, so it is no corpus entry')
    if number > FORMAT:
        raise ValueError(
            f"it has format {number}, and this tensorfuzz reads up to {FORMAT}: upgrade"
        )
    try:
        entry = msgspec.convert(data, _Entry)
    except msgspec.ValidationError as error:
        raise ValueError(f"it is not a valid entry: {error}") from None
    evidence = None
    if (seen := entry.evidence) is not None:
        numbers = [decode(value, read) for value in (seen.got, seen.expected, seen.bound)]
        if any(isinstance(value, Tensor | list | tuple) for value in numbers):
            raise ValueError("its evidence holds something other than numbers and text")
        if seen.source == "output" and not seen.indices:
            raise ValueError("its evidence names no element of the output")
        if seen.source == "alias" and len(seen.indices) != 1:
            raise ValueError("its evidence does not name two tensors")
        evidence = Evidence(seen.source, seen.position, seen.indices, *numbers)
    if any(call.program for call in entry.calls) and (entry.op, len(entry.calls)) != (PROGRAM, 1):
        raise ValueError(f"an entry with a program has one call, and the op {PROGRAM!r}")
    frequency = entry.frequency and Frequency(*entry.frequency)
    return Finding(
        op=entry.op,
        target=Target.parse(entry.target),
        mismatch=Mismatch(
            entry.kind,
            entry.severity,
            entry.summary,
            evidence,
            symptom=entry.symptom,
            frequency=frequency,
            conditions=msgspec.to_builtins(entry.conditions) or {},
        ),
        calls=tuple(_case(entry.op, call, read) for call in entry.calls),
        trigger=tuple(map(read_tag, entry.trigger)),
        versions=entry.versions,
        status=entry.status,
        reason=entry.reason,
        link=entry.link,
        notes=entry.notes,
        command=entry.command,
        function=entry.function,
        wrapping=entry.wrapping,
        saved_id=entry.id,
        seen=_manner(entry.seen) if entry.seen else None,
    )


def _case(op: str, call: _Call, read: Callable[[str, int], bytes]) -> Case:
    kinds = (None, *DERIVATIVES, *(NESTED if call.program else ()))
    if call.form not in FORMS or call.derivative not in kinds:
        raise ValueError(f"unknown form {call.form!r} or derivative {call.derivative!r}")
    derivative = None
    if call.derivative is not None:
        upstream = tuple(decode(value, read) for value in call.upstream)
        tangents = {path: decode(value, read) for path, value in call.tangents.items()}
        derivative = Derivative(call.derivative, call.wrt, upstream, tangents)
    elif call.wrt or call.upstream or call.tangents:
        raise ValueError("a call has `wrt`, upstream gradients or tangents, but no derivative")
    if call.program is None:
        args = {name: decode(value, read) for name, value in call.args}
        program = Program((Statement(op, args, call.form, decode(call.out, read), call.invalid),))
    else:
        program = load_program(call.program, read)
    case = Case(program, derivative, Staging(call.constants, call.free, call.options, call.device))
    if unknown := {*case.wrt, *case.constants, *case.free, *case.tangents} - case.tensors.keys():
        raise ValueError(f"{unknown.pop()!r} is not a tensor of the call")
    seeds = [
        *(seed for seed in (*case.upstream, case.out) if seed is not None),
        *case.tangents.values(),
    ]
    if not all(isinstance(seed, Tensor) for seed in seeds):
        raise ValueError("an upstream gradient, a tangent or `out` is not a tensor")
    return case
