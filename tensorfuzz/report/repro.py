"""The general repro script, which quotes a backend's runtime and so can show any finding.

A finding that has a plain spelling gets a shorter script from `scripts/plain.py`.
"""

from __future__ import annotations

import inspect
import itertools
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tensorfuzz.backends.backend import Backend, Mode
from tensorfuzz.backends.device_errors import sticky_error
from tensorfuzz.backends.source import literal, stage_source
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import STRAY_WRITE, Evidence, Finding, Mismatch
from tensorfuzz.report import guarded_scripts
from tensorfuzz.report.failure import describe
from tensorfuzz.report.quoting import Quoter, names_used, runtime_quoter
from tensorfuzz.report.scripts.literals import compressed
from tensorfuzz.report.scripts.script import STANDARD_IMPORTS, sorted_imports, time_limit
from tensorfuzz_strategies.numerics import Array, in_plain_numpy, widen

_LITERAL_ELEMENTS = 300
# A rare failure is tried for so many times the calls that it took.
_PERSISTENCE = 10
_DEVICE_GUARD = """\
if not {{{device!r}, {device!r} + ":0"}} & set(devices()):
    print("This needs the device", {device!r})
    sys.exit(2)"""
_SUPERVISOR = """\
if "--child" not in sys.argv:
    # The bug kills or hangs the process, so a child runs it.
    command = [sys.executable, __file__, "--child"]
    child = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    while child.stdout.readline() not in ("ready\\n", ""):
        pass
    try:
        status = child.wait({patience})
    except subprocess.TimeoutExpired:
        child.kill()
        sys.exit("It gave no answer in {patience} s.")
    sys.exit(f"It ended with status {{status}}." if status else 0)"""


def _array(values: Array) -> str:
    values = in_plain_numpy(values)
    dtype, flat = values.dtype.name, values.ravel()
    if flat.size > 1 and flat.tobytes() == flat[:1].tobytes() * flat.size:
        return f"np.full({values.shape}, {literal(flat[0].item())}, {dtype!r})"
    reshape = "" if values.ndim == 1 else f".reshape({values.shape})"
    if flat.size > _LITERAL_ELEMENTS:
        return compressed(flat) + reshape
    # The shortest digits that give the same value in this dtype.
    items = [float(str(value)) for value in flat] if values.dtype.kind == "f" else flat.tolist()
    return f"np.array({literal(items)}, {dtype!r}){reshape}"


def _tensor(
    tensor: Tensor | None,
    device: str,
    strided: bool,
    named: bool = False,
    shared: str = "",
    guarded_as: str = "",
) -> str:
    """With `named`, a view leaves its `storage`, `axes` and `index` behind under those names.

    `shared` is the name of its storage, if that is there already. `guarded_as` is the name under
    which it goes between guard bands, if it does.
    """
    if tensor is None:
        return "None"
    view = tensor.view if strided else None
    values = _array(view.storage if view else tensor.values)
    storage = shared or f"to_tensor({values}, {tensor.dtype!r}, {device!r})"
    if view is None:
        return f"guard.place({storage}, {guarded_as!r})" if guarded_as else storage
    index = ", ".join(f"slice{span}" for span in view.slices)
    if guarded_as:
        storage = f"guard.place({storage}, {guarded_as!r}, {view.axes}, ({index},))"
    parts = {"storage": storage, "axes": view.axes, "index": f"({index},)"}
    arguments = (f"{name} := " * named + str(part) for name, part in parts.items())
    return f"to_view({', '.join(arguments)}, {view.shape})"


def _call(
    case: Case, mode: Mode, strided: bool, mutation: Mismatch | None, conditions: Mapping[str, Any]
) -> list[str]:
    """Statements that leave `outputs` and `derivatives`; for a `mutation`, `before` too."""
    groups: dict[str, Sequence[Tensor | None]] = {
        "inputs": [*case.tensors.values(), *([case.out] if case.out else [])],
        "upstream": case.upstream,
        "tangents": [case.tangents[path] for path in case.wrt if case.tangents],
    }
    used = [name for name, tensors in groups.items() if tensors or name == "inputs"]
    stray = mutation.evidence if mutation and mutation.symptom == STRAY_WRITE else None
    named = (stray is not None and stray.position == p for p in itertools.count())
    given = {id(t.storage): Tensor(t.storage) for t in case.tensors.values() if t.given}
    shared = {key: f"memory{number}" for number, key in enumerate(given)}
    lines = [f"{shared[key]} = {_tensor(one, case.device, False)}" for key, one in given.items()]
    calling = case.program.calling
    scalars = [tensors[n] for tensors in (case.tensors, *calling.earlier) for n in calling.scalars]

    paths = {id(tensor): path for path, tensor in case.tensors.items()}

    def listed(tensors: Iterable[Tensor | None], named: Iterator[bool], group: str = "") -> str:
        items = []
        for tensor, is_named in zip(tensors, named):
            if tensor is not None and tensor in scalars:
                items.append(literal(tensor.values.item()))
            else:
                storage = shared[id(tensor.storage)] if tensor and tensor.given else ""
                name = paths.get(id(tensor), group) if conditions else ""
                item = _tensor(tensor, case.device, strided, is_named, storage, name)
                is_spread = conditions.get("spread") and tensor and tensor.view
                items.append(f"spread_out({item})" if is_spread else item)
        return "\n".join(["[", *(f"    {item}," for item in items), "]"])

    lines += [f"{name} = {listed(groups[name], named, name)}" for name in used]
    if stray:
        lines.append("before = to_numpy(storage).copy()")
    elif mutation and mutation.evidence:
        lines.append(f"watched = {' + '.join(used)}")
        lines.append(f"before = to_numpy(watched[{mutation.evidence.position}]).tobytes()")
    op = "stage(op)" if mode.function else "op"
    if mode.function:
        order = list(case.tensors)
        baked, free = ([order.index(path) for path in some] for some in (case.constants, case.free))
        lines.insert(0, f"\n{stage_source(mode, baked, free, case.options)}\n")
    if calling.autocast:
        op = f"under_autocast({op}, {calling.autocast!r}, {case.device!r})"
    if calling.earlier:
        lines.append(f"function = {op}")
        op, unnamed = "function", itertools.repeat(False)
        lines += [f"function(*{listed(inputs.values(), unnamed)})" for inputs in calling.earlier]
    if case.derivative is None:
        return [*lines, f"outputs = {op}(*inputs)"]
    wrt = [list(case.tensors).index(path) for path in case.wrt]
    seeds = ", ".join(used[1:])
    head = (
        f"{mode.inside}(stage, {case.derivative_kind}, op)("
        if mode.inside
        else f"{case.derivative_kind}({op}, "
    )
    return [*lines, f"outputs, derivatives = {head}inputs, {wrt}, {seeds})"]


def _numbers(case: Case, evidence: Evidence, observe: Callable[..., Any] | None) -> list[str]:
    if evidence.source == "derivative":
        size = max(evidence.indices) + 1
        lines = [
            f"result = derivatives[{evidence.position}]",
            f"values = np.zeros({size}) if result is None else to_numpy(result)",
            "if np.iscomplexobj(values):",
            "    values = np.stack([values.real, values.imag], -1)",
            f"got = values.ravel()[{list(evidence.indices)}].sum(dtype=float)",
        ]
    elif observe is not None:
        args = ", ".join(f"{name}={_argument(value)}" for name, value in case.arrays(widen).items())
        lines = [
            "arrays = [to_numpy(output) for output in outputs]",
            'arrays = [a + np.zeros(a.shape) if a.dtype.kind in "fc" else a for a in arrays]',
            f"properties = {observe.__name__}(tuple(arrays), {args})",
            f"got = np.ravel(properties[{evidence.position}])[{evidence.indices[0]}].item()",
        ]
    else:
        lines = [
            f"got = to_numpy(outputs[{evidence.position}]).ravel()[{evidence.indices[0]}].item()"
        ]
    return [
        *lines,
        f"expected, bound = {literal(evidence.expected)}, {literal(evidence.bound)}",
        "both_nan = got != got and expected != expected",
        "is_right = got == expected or abs(got - expected) <= bound or both_nan",
    ]


def _argument(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_argument, value))}]"
    return _array(value) if isinstance(value, np.ndarray) else literal(value)


def _comparison(finding: Finding, observe: Callable[..., Any] | None) -> list[str]:
    """Statements that leave `got`, `expected` and `is_right`; none if there is no evidence."""
    evidence = finding.mismatch.evidence
    if evidence is None:
        return []
    if evidence.source == "guard":
        return guarded_scripts.comparison(finding.mismatch.conditions)
    if evidence.source == "alias":
        first, second = (
            f"storage_address(tensors[{p}])" for p in (*evidence.indices, evidence.position)
        )
        return [
            "tensors = [*inputs, *outputs]",
            f'got = "shared" if {first} == {second} else "separate"',
            f"expected = {literal(evidence.expected)}",
            "is_right = got == expected",
        ]
    if evidence.indices:
        return _numbers(finding.case, evidence, observe)
    if finding.mismatch.symptom == STRAY_WRITE:
        return [
            "# Only what lies outside the view is compared.",
            "got, expected = to_numpy(storage).copy(), before",
            "got.transpose(axes)[index] = expected.transpose(axes)[index]",
            "is_right = got.tobytes() == expected.tobytes()",
        ]
    output, derivative = f"outputs[{evidence.position}]", f"derivatives[{evidence.position}]"
    watched = f"to_numpy(watched[{evidence.position}]).tobytes()"
    got = {
        "count": "len(outputs)",
        "shape": f"str(list(to_numpy({output}).shape))",
        "dtype": f"dtype_name({output})",
        "device": f"device_name({output}).removesuffix(':0')",
        "derivative": f"dtype_name({derivative}) + str(list(to_numpy({derivative}).shape))",
        "input": f'"unchanged" if {watched} == before else "changed"',
    }[evidence.source]
    expected = "unchanged" if evidence.source == "input" else evidence.expected
    return [f"got, expected = {got}, {literal(expected)}", "is_right = got == expected"]


def _exit(finding: Finding) -> list[str]:
    if finding.mismatch.evidence is not None:
        return ['print("got", got, "expected", expected)', "sys.exit(0 if is_right else 1)"]
    return ['sys.exit("The call was accepted.")' if finding.case.invalid else 'print("It works.")']


def _repeated(statements: list[str], mismatch: Mismatch, mode: Mode) -> list[str]:
    """For a failure that is rare, a loop that ends at the first call that shows it."""
    if mismatch.frequency is None:
        return statements
    attempts = _PERSISTENCE * mismatch.frequency.calls // mismatch.frequency.failed
    # Each attempt builds its graph anew.
    attempts = min(attempts, _PERSISTENCE) if mode.function else attempts
    body = [*statements, *["if not is_right:\n    break"] * (mismatch.evidence is not None)]
    return [f"for attempt in range({attempts}):", textwrap.indent("\n".join(body), "    ")]


def repro_script(
    finding: Finding,
    backend: Backend,
    sources: Sequence[str],
    observe: Callable[..., Any] | None = None,
    finals: Sequence[str] = (),
) -> str:
    """`sources` holds `def op` for each call. `finals` are the inputs that a program writes."""
    conditions = finding.mismatch.conditions if backend.guarded else {}
    quoter = runtime_quoter(backend.runtime, guarded_scripts.MODULES * bool(conditions))
    dies, mode = finding.kind in ("crash", "hang"), backend.modes[finding.target.mode]
    body = ["setup()"] * ("setup" in quoter) + ['print("ready", flush=True)'] * dies
    body += guarded_scripts.preamble(conditions, finding.case.device)
    for case, source in zip(finding.calls, sources):
        last = case is finding.case
        mutation = finding.mismatch if last and finding.kind == "mutation" else None
        *placing, call = _call(case, mode, backend.strided, mutation, conditions)
        if conditions:
            placing.insert(0, guarded_scripts.guard(conditions, bool(finding.command)))
            call = guarded_scripts.within(conditions, call)
        if case.device != "cpu":
            body[:0] = ["add_devices()"] * ("add_devices" in quoter and "add_devices()" not in body)
            body.append(_DEVICE_GUARD.format(device=case.device))
            if "device_scope" in quoter:
                call = f"with device_scope({case.device!r}, inputs):\n    {call}"
        if last and finding.mismatch.evidence is None:
            # Some frameworks only fail once a result is read.
            call += "\n[to_numpy(output) for output in outputs]"
            if case.derivative:
                call += "\n[to_numpy(result) for result in derivatives if result is not None]"
        if last and (case.invalid or dies):
            refusal = 'except Exception as error:\n    print("Refused:", error)\n    sys.exit(0)'
            if lost := sticky_error(finding.mismatch.summary):
                refusal = refusal.replace(
                    "\n", f"\n    if {lost!r} in str(error):\n        raise\n", 1
                )
            call = f"try:\n{textwrap.indent(call, '    ')}\n{refusal}"
        statements = [*placing, call]
        if finals and finding.kind != "alias":
            written = ", ".join(f"inputs[{list(case.tensors).index(name)}]" for name in finals)
            statements.append(f"outputs = [*outputs, {written}]")
        if last:
            statements = _repeated(
                statements + _comparison(finding, observe), finding.mismatch, mode
            )
        body += [f"\n{source}\n", *statements]
    text = "\n".join([*body, *_exit(finding)]).strip()
    imports, definitions = quoter.quote(names_used(text))
    if observe is not None and observe.__name__ in text:
        more = Quoter([Path(inspect.getfile(observe))]).quote([observe.__name__])
        imports, definitions = imports | more[0], definitions + more[1]
    patience = time_limit(finding, mode)
    supervisor = [_SUPERVISOR.format(patience=patience)] * dies
    needed = names_used("\n".join([*supervisor, text]))
    imports |= {line for name, line in STANDARD_IMPORTS.items() if name in needed}
    header = [*describe(finding).splitlines(), "Exits with status 1 while the bug is there."]
    # The first line is ours: Python reads an encoding from the first two lines of a file.
    comments = "\n".join(f"# {line}" for line in ["Found by tensorfuzz.", "", *header])
    ordered = "\n".join(sorted_imports(imports))
    parts = [f"{comments}\n{ordered}", *supervisor, *definitions, text]
    return "\n\n\n".join(parts) + "\n"
