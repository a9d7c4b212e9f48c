"""Filling in a description from an example: its signature, its dtypes, and its inputs' values."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tensorfuzz.model.errors import UsageError
from tensorfuzz.oracle.precision import finite_size
from tensorfuzz.testing.call_forms import CallForm
from tensorfuzz.testing.description import Description, parsed_signature
from tensorfuzz.testing.examples import Example
from tensorfuzz.testing.inputs import Input
from tensorfuzz.testing.probing import Axis, Probe, axis_name
from tensorfuzz.testing.shape_inference import ShapeInference
from tensorfuzz.testing.structured import BOUNDS, bounds_of
from tensorfuzz.testing.value_inference import structure_of, with_domains
from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.numerics import INEXACT, ROUNDED, Array, dtype_name, widen
from tensorfuzz_strategies.signatures import BATCH, Dim
from tensorfuzz_strategies.terms import names_in

# A reference usually loops over packed sequences in Python.
_SEQUENCES = Dim(max=12)
_USUAL_MAX_ABS = 1e4


@dataclass(frozen=True)
class Call:
    example: Example
    form: CallForm
    # The tensors that are arguments, and not a module's.
    arguments: Sequence[str]
    # Those that the function may change, whose final values count, and that the reference writes.
    mutates: Sequence[str]
    finals: Sequence[str]
    written: Sequence[str]


@dataclass(frozen=True)
class Inferred:
    # Its inputs are by their tensors' names.
    description: Description
    notes: Sequence[str]
    pasteable: str


def infer(probe: Probe, call: Call, description: Description) -> Inferred:
    """`probe.inputs` holds what is known already. Raises OracleError for a random reference."""
    known, small, dims, signature = dict(probe.inputs), probe.example, {}, description.signature
    if not call.example.is_drawn:
        # The user's own bounds name dims of a signature that is not there yet.
        probe.inputs = {n: x for n, x in known.items() if not bounds_of(x)} | _structures(
            probe, call, description
        )
        if signature:
            terms = _terms_of(signature, probe.example, call.arguments)
        else:
            unwritten = [name for name in call.mutates if name not in call.written]
            shapes = ShapeInference(probe, call.arguments, unwritten)
            terms, signature = shapes.terms, shapes.signature(len(call.finals))
            small = probe.resized(shapes.small())
            dims = {dim: Dim(min=least) for dim, least in shapes.minimums().items()}
        inputs = {name: _in_terms(x, terms, probe.example) for name, x in probe.inputs.items()}
        packed = [terms.get((name, 0), "0") for name, given in inputs.items() if given.offsets]
        dims |= {dim: _SEQUENCES for term in packed for dim in names_in(term)}
        probe.inputs = inputs | {name: x for name, x in known.items() if not _is_open(x)}
    open_floats = [name for name in probe.example if _is_open(probe.inputs.get(name, Input()))]
    open_floats = [n for n in open_floats if n not in call.arguments or not call.example.is_drawn]
    inputs = probe.inputs | with_domains(probe, small, open_floats)
    notes = probe.choose_route(small)
    dtypes, inputs = _with_dtypes(probe.example, inputs, call, description)
    gradients = description.gradients
    if gradients:
        inputs = _with_frozen(inputs, call)
        lack, inputs = _with_gradients(probe, small, inputs, call)
        if lack and gradients is not True:
            raise UsageError(f"gradients={gradients!r} cannot be checked: {lack}.")
        notes += [f"No gradients were checked: {lack}."] * bool(lack)
        gradients = gradients if not lack else False
    described = replace(
        description,
        signature=signature if "->" in signature else f"{signature}->",
        dtypes=dtypes,
        inputs=dict(inputs.items()),
        dims=dims | dict(description.dims),
        gradients=gradients,
        max_abs=_largest(probe.example, inputs, call.mutates)
        if description.keeps_ordinary
        else description.max_abs,
    )
    pasteable = "" if description.signature else _pasteable(described, call.arguments)
    return Inferred(described, notes, pasteable)


def _largest(
    example: Mapping[str, Array], inputs: Mapping[str, Input], buffers: Sequence[str]
) -> float:
    """A power of ten well above the example's floats. Masks and buffers may hold anything."""
    floats = (
        widen(values)
        for name, values in example.items()
        if dtype_name(values.dtype) in ROUNDED
        and name not in buffers
        and _is_open(inputs.get(name, Input()))
    )
    largest = max((finite_size(values).max(initial=0) for values in floats), default=0)
    return 10.0 ** math.ceil(math.log10(max(_USUAL_MAX_ABS, 4 * min(largest, 1e300))))


def _is_open(given: Input) -> bool:
    """Whether nothing has been said of its values."""
    return replace(given, dtype=None, gradient=True) == Input()


def _structures(probe: Probe, call: Call, description: Description) -> dict[str, Input]:
    others = {**call.form.others, **description.attributes}
    ignored = next((v for n, v in others.items() if "ignore" in n and isinstance(v, int)), None)
    found = {}
    for name in call.arguments:
        given = probe.inputs.get(name, Input())
        if _is_open(given) or bounds_of(given):
            structure = structure_of(probe, name, ignored)
            found[name] = replace(structure or Input(), dtype=given.dtype, gradient=given.gradient)
    return found


def _terms_of(text: str, example: Mapping[str, Array], names: Sequence[str]) -> dict[Axis, str]:
    signature = parsed_signature(text if "->" in text else f"{text}->", {})
    shapes = [example[name].shape for name in names]
    if signature.match(shapes) is None:
        given = ", ".join(f"{name} {list(shape)}" for name, shape in zip(names, shapes))
        raise UsageError(f"The example's tensors, {given}, do not fit the signature {text!r}.")
    terms: dict[Axis, str] = {}
    for name, dims, shape in zip(names, signature.inputs, shapes):
        for place, dim in enumerate(dims):
            shift = len(shape) - len(dims) if BATCH in dims[:place] else 0
            terms |= {(name, place + shift): dim} if dim != BATCH else {}
    return terms


def _in_terms(given: Input, terms: Mapping[Axis, str], example: Mapping[str, Array]) -> Input:
    """With the signature's terms for the axes that its bounds name. A module's have fixed sizes."""
    if not bounds_of(given):
        return given
    axes = {axis_name((n, k)): (n, k) for n, x in example.items() for k in range(x.ndim)}
    found = [axes[str(bound)] for bound in bounds_of(given)]
    named = dict.fromkeys(terms.get((n, k), str(example[n].shape[k])) for n, k in found)
    bounds = tuple(int(term) if term.isdecimal() else term for term in named)
    (option,) = (option for option in BOUNDS if getattr(given, option) is not None)
    changes: dict[str, Any] = {option: bounds if len(bounds) > 1 else bounds[0]}
    return replace(given, **changes)


def _with_dtypes(
    example: Mapping[str, Array], inputs: Mapping[str, Input], call: Call, description: Description
) -> tuple[Any, dict[str, Input]]:
    """Tensors in the dtype of the first float follow `dtypes=`, and others keep their own."""
    own = {name: dtype_name(values.dtype) for name, values in example.items()}
    data = [
        n for n in own if not inputs.get(n, Input()).mask and not bounds_of(inputs.get(n, Input()))
    ]
    first = own[([name for name in data if own[name] in ROUNDED] or data or list(own))[0]]
    main = description.dtype_names[0] if call.example.is_drawn else first
    changed = dict(inputs)
    for name, dtype in own.items():
        given = inputs.get(name, Input())
        if given.dtype is None and (dtype != main or bounds_of(given) or given.mask):
            changed[name] = replace(given, dtype=dtype)
    return description.dtypes or [main], changed


def _with_frozen(inputs: Mapping[str, Input], call: Call) -> dict[str, Input]:
    """Where an example asks for some gradients, it is taken to have no others."""
    tensors = {name: call.form.tensors[name] for name in call.arguments}
    wanted = [name for name, x in tensors.items() if getattr(x, "requires_grad", False)]
    # A module's weight needs a gradient without anyone's saying so.
    if all(type(tensors[name]).__name__ == "Parameter" for name in wanted):
        return dict(inputs)
    frozen = [n for n, x in tensors.items() if n not in wanted and dtype_name(x.dtype) in INEXACT]
    return {**inputs, **{n: replace(inputs.get(n, Input()), gradient=False) for n in frozen}}


def _with_gradients(
    probe: Probe, small: Mapping[str, Array], inputs: Mapping[str, Input], call: Call
) -> tuple[str, dict[str, Input]]:
    """Why the reference has no gradient, if so; and the inputs, with none for mere buffers."""
    given = {name: inputs.get(name, Input()) for name in small}
    wrt = [
        n
        for n, x in given.items()
        if x.gradient and not x.mask and dtype_name(small[n].dtype) in INEXACT
    ]
    lack, moved = probe.gradients(small, wrt, len(call.finals)) if wrt else ("", [])
    buffers = [name for name in wrt if name in call.mutates and name not in moved and not lack]
    return lack, {**inputs, **{name: replace(given[name], gradient=False) for name in buffers}}


def _pasteable(description: Description, arguments: Sequence[str]) -> str:
    options = [f'signature="{description.signature}"', f"dtypes={list(description.dtype_names)}"]
    options += [f"max_abs={description.max_abs:g}"] if description.max_abs else []
    inputs = {n: x for n, x in description.inputs.items() if n in arguments and x != Input()}
    for option, values in (("dims", description.dims), ("inputs", inputs)):
        items = ", ".join(f"{name!r}: {_source(value)}" for name, value in values.items())
        options += [f"{option}={{{items}}}"] * bool(items)
    return f"Inferred: {', '.join(options)}".replace("'", '"')


def _source(value: Any) -> str:
    """Without the fields that have their defaults."""
    if isinstance(value, tuple):
        return f"({', '.join(map(_source, value))})"
    if not isinstance(value, Input | Domain | Dim):
        return 'float("-inf")' if value == float("-inf") else repr(value)
    given = (f for f in dataclasses.fields(value) if getattr(value, f.name) != f.default)
    fields = ", ".join(f"{f.name}={_source(getattr(value, f.name))}" for f in given)
    return f"{type(value).__name__}({fields})"
