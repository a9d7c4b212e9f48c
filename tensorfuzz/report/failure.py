"""One finding in words, on one screen."""

from __future__ import annotations

import re
import shlex
import textwrap
from collections import defaultdict
from pathlib import Path

import numpy as np

from tensorfuzz.backends.program_source import program_source
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.corpus.provenance import vetted_command
from tensorfuzz.corpus.store import DEFAULT_CORPUS
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Finding
from tensorfuzz.model.tags import Need, Sort, Tag, is_of, is_symptom
from tensorfuzz.model.target import Target
from tensorfuzz_strategies.numerics import in_plain_numpy, widen

# In place of a command, where none is known or can be trusted.
RUN_IT_AGAIN = "To replay it, run the check again."
_SHOWN_ELEMENTS = 8
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_UNSPOKEN = (Need.FLOATING, Need.INTEGER, Need.INTERMITTENT)
_NEEDS: dict[Tag, str] = {
    Need.NAN: "a NaN",
    Need.INFINITY: "an infinity",
    Need.NEGATIVE_ZERO: "a negative zero",
    Need.SUBNORMAL: "a subnormal",
    Need.HUGE: "a huge value",
    Need.TINY: "a tiny value",
    Need.ZERO: "a zero",
    Need.NEGATIVE: "a negative value",
    Need.LARGE: "a large value",
    Need.SMALL: "a small value",
    Need.INTEGER_EXTREME: "the end of the integer range",
    Need.STRIDED: "a non-contiguous layout",
    Need.EXPANDED: "a stride of 0",
    Need.EMPTY: "an empty tensor",
    Need.ZERO_DIM: "a 0-d tensor",
    Need.BROADCAST: "broadcasting",
    Need.DERIVATIVE: "a derivative",
    Need.CONSTANT: "a constant inside the graph",
    Need.FREE_BATCH: "a batch size other than the one built with",
    Need.ANY_OP: "no particular op",
    Need.SCALAR: "a Python scalar",
    Need.SCALAR_OUT_OF_RANGE: "a scalar beyond the dtype's range",
}


def printable(text: str) -> str:
    """Text from a framework or a corpus, unable to steer a terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def describe_tensor(tensor: Tensor) -> str:
    head = f"{tensor.dtype}[{','.join(map(str, tensor.shape))}]"
    if tensor.view is not None and not tensor.given:
        head += f" {tensor.layout}"
    flat = in_plain_numpy(tensor.values.ravel())
    words = [str(value).removesuffix(".0") for value in flat[:4096]]
    if not words:
        return head
    if len(set(words)) == 1 and len(words) > 1:
        return f"{head} = all {words[0]}"
    if len(words) <= _SHOWN_ELEMENTS:
        return f"{head} = {', '.join(words)}"
    rare = [f"{word} at {index}" for index, word in enumerate(words) if word != "1"]
    if len(rare) <= 4 and flat.size == len(words):
        return f"{head} = all 1 but {', '.join(rare)}"
    finite = widen(flat)[np.isfinite(widen(flat))].real
    span = f" (from {finite.min():.4g} to {finite.max():.4g})" if finite.size else ""
    return f"{head} = {', '.join(words[:4])}, ...{span}"


def source_of(case: Case, target: Target) -> str:
    """A program's function in its framework. An entry that fits none gets the names of its ops."""
    try:
        return program_source(case, get_backend(target.backend))
    except (UsageError, LookupError, SyntaxError, TypeError, ValueError):
        return f"a program of {', '.join(case.program.ops)}"


def _describe_calling(case: Case) -> list[str]:
    calling, sharing = case.program.calling, defaultdict(list)
    for name, tensor in case.tensors.items():
        if tensor.given:
            spans = ", ".join(f"{start}:{stop}" for start, stop, _ in tensor.given.slices)
            sharing[id(tensor.storage)].append(f"{name} at [{spans}]")
    lines = [f"in one storage: {', '.join(parts)}" for parts in sharing.values()]
    lines += [f"passed as a Python number: {', '.join(calling.scalars)}"] * bool(calling.scalars)
    for inputs in calling.earlier:
        texts = {name: describe_tensor(tensor) for name, tensor in inputs.items()}
        heads = (
            f"{n} {t if n in calling.scalars else t.partition(' = ')[0]}" for n, t in texts.items()
        )
        lines.append(f"called before with {', '.join(heads)}")
    return lines + [f"inside {calling.autocast} autocast"] * bool(calling.autocast)


def describe_call(case: Case, target: Target | None = None) -> list[str]:
    lines = source_of(case, target).splitlines() if case.is_program and target else []
    lines += [f"{path} {describe_tensor(tensor)}" for path, tensor in case.tensors.items()]
    lines += _describe_calling(case)
    holders = {path.partition("[")[0] for path in case.tensors}
    if attributes := [f"{k}={v!r}" for k, v in case.args.items() if k not in holders]:
        lines.append("  ".join(attributes))
    lines += [f"constant in the graph: {', '.join(case.constants)}"] * bool(case.constants)
    lines += [f"built with twice the batch size of {', '.join(case.free)}"] * bool(case.free)
    lines += [f"option {name}={value!r}" for name, value in case.options.items()]
    lines += [f"upstream {describe_tensor(tensor)}" for tensor in case.upstream if tensor]
    return lines + [f"tangent of {p} {describe_tensor(t)}" for p, t in case.tangents.items()]


def needs(finding: Finding) -> str:
    """The trigger as a sentence; empty where the trigger is just the symptom."""
    case, phrases = finding.case, []
    for tag in finding.trigger:
        if is_of(tag, Sort.SIZE):
            longest = max((n for tensor in case.tensors.values() for n in tensor.shape), default=0)
            whole = longest == case.elements
            phrases.append(f"a length of {longest}" if whole else f"{case.elements} elements")
        elif tag in (Need.HALF, Need.UNSIGNED, Need.NARROW_INTEGER) and not case.is_program:
            phrases.append(case.dtype)
        elif not (is_symptom(tag) or is_of(tag, Sort.FLOW) or tag in _UNSPOKEN):
            phrases.append(_NEEDS.get(tag, tag))
    if phrases:
        return f"Needs {', '.join(phrases[:-1])}{' and ' * (len(phrases) > 1)}{phrases[-1]}."
    plain = finding.severity != "imprecise" and not case.invalid and len(finding.calls) == 1
    plain &= finding.mismatch.frequency is None and not case.is_program
    return "Needs no special value, size or layout." if plain else ""


def _how_often(finding: Finding) -> str:
    if (frequency := finding.mismatch.frequency) is None:
        return ""
    return f"It does not fail every time: {frequency.failed:,} of {frequency.calls:,} calls did."


def headline(finding: Finding) -> str:
    version = finding.versions.get(finding.target.backend, "")
    status = {"new": "", "known": "  (known)", "fixed": "  (was marked fixed)"}[finding.status]
    text = f"{finding.severity.upper()} {finding.kind}  {finding.op}  {finding.target} {version}"
    return printable(text + status)


def describe(finding: Finding, path: Path | None = None, command: str | None = None) -> str:
    """`path` is where the finding is saved, if it is. `command` runs the check that is speaking."""
    lines = []
    for number, case in enumerate(finding.calls, 1):
        if len(finding.calls) > 1:
            lines += [
                f"call {number}:",
                *(f"  {line}" for line in describe_call(case, finding.target)),
            ]
        else:
            lines += describe_call(case, finding.target)
    if finding.case.wrt and finding.kind != "gradient":
        lines.append(f"{finding.case.derivative_kind} derivative for {', '.join(finding.case.wrt)}")
    remarks = [needs(finding), _how_often(finding), *finding.notes]
    lines += [finding.mismatch.summary, " ".join(filter(None, remarks))]
    lines.append(" ".join(filter(None, [finding.reason, finding.link])))
    lines = [part for line in lines for part in textwrap.wrap(line, 110, subsequent_indent="  ")]
    if path is not None:
        where = (
            "" if path.parent == DEFAULT_CORPUS else f" --corpus {shlex.quote(str(path.parent))}"
        )
        replay = f"tensorfuzz replay {finding.id}{where}"
        if finding.command:
            replay = command or vetted_command(finding, path.parent) or RUN_IT_AGAIN
        lines.append(f"{replay}    tensorfuzz repro {finding.id}{where}")
    return "\n  ".join([headline(finding), *map(printable, lines)])
