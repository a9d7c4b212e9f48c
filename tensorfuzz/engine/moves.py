"""Changes to a case that may make it simpler. The shrinker's passes are built from them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from tensorfuzz.engine.order import DIGITS, PLAIN_SCALARS, far_from_one, rounded
from tensorfuzz.model.case import FUNCTION, SECOND_ORDER, Case, Tensor, leaves, substitute
from tensorfuzz.model.finding import Mismatch
from tensorfuzz_strategies.layouts import CONTIGUOUS
from tensorfuzz_strategies.numerics import (
    COMPLEX,
    FLOAT8,
    FLOATING,
    INEXACT,
    INTEGER,
    ROUNDED,
    Array,
    Shape,
    cast,
    edge_masks,
    integer_range,
    widen,
)

Cases = Iterator[Case]
Places = tuple[tuple[str, int], ...]


def plainer_calls(case: Case, mismatch: Mismatch, device: str, usual: Mapping[str, Any]) -> Cases:
    """The case with less of a derivative, a form, a staging or a layout, or a `usual` choice."""
    if case.derivative and mismatch.kind != "gradient":
        yield case.without_derivative()
    if case.derivative_kind in SECOND_ORDER:
        yield case.with_derivative(kind="reverse")
    if case.derivative_kind == "reverse_over_forward":
        yield case.with_derivative(kind="forward", upstream=())
        yield case.with_derivative(kind="second")
    if len(case.wrt) > 1:
        yield from (case.with_derivative(wrt=(path,)) for path in case.wrt)
    if case.form != FUNCTION:
        yield case.as_function()
    if case.constants:
        yield case.with_staging(constants=())
    if case.free:
        yield case.with_staging(free=())
    for name in case.options:
        yield case.with_staging(options={k: v for k, v in case.options.items() if k != name})
    if len(case.constants) > 1:
        yield from (case.with_staging(constants=(path,)) for path in case.constants)
    if case.device != device:
        yield case.with_staging(device=device)
    for path, tensor in case.tensors.items():
        if tensor.layout != CONTIGUOUS:
            yield case.with_tensors({path: Tensor(tensor.values)})
    if any(tensor and tensor.layout != CONTIGUOUS for tensor in case.upstream):
        yield case.with_derivative(upstream=tuple(t and Tensor(t.values) for t in case.upstream))
    if case.out and case.out.layout != CONTIGUOUS:
        yield case.with_statement(out=Tensor(case.out.values))
    for name, value in case.args.items():
        # Numbers, such as an axis or a stride, are tied to the shapes.
        is_choice = isinstance(value, bool | str) and isinstance(usual.get(name), type(value))
        if is_choice and value != usual[name]:
            yield case.with_statement(args=case.args | {name: usual[name]})


def without_expansion(case: Case) -> Cases:
    """The case with a sliced input for an expanded one: any strides may do, and not only 0."""
    for path, tensor in case.tensors.items():
        if tensor.layout == "expanded":
            yield case.with_tensors({path: Tensor(tensor.values, "sliced")})


def rebuilt(case: Case, simpler: Callable[[dict[str, Any]], Iterable[dict[str, Any]]]) -> Cases:
    """The case with each of the sets of arguments that an op's `simpler` gives."""
    for args in simpler(case.arrays()):
        tensors = {
            path: Tensor(np.array(values, order="C"), case.tensors[path].layout)
            for path, values in leaves(args, np.ndarray).items()
        }
        yield case.with_args(substitute(args, tensors))


def switched_off(case: Case, switches: Mapping[str, Any]) -> Cases:
    for name, off in switches.items():
        if case.args.get(name, off) != off:
            yield case.with_statement(args=case.args | {name: off})


def plainest_call(case: Case, mismatch: Mismatch) -> Case:
    """Most of `plainer_calls` at once."""
    if mismatch.kind != "gradient":
        case = case.without_derivative()
    case = case.with_tensors({path: Tensor(t.values) for path, t in case.tensors.items()})
    upstream = tuple(tensor and Tensor(tensor.values) for tensor in case.upstream)
    return case.unstaged().as_function().with_derivative(upstream=upstream)


def all_ones(case: Case) -> Cases:
    """Every float a 1, and every layout contiguous."""

    def plain(tensor: Tensor) -> Tensor:
        return Tensor(np.ones_like(tensor.values) if tensor.dtype in ROUNDED else tensor.values)

    upstream = tuple(tensor and plain(tensor) for tensor in case.upstream)
    tensors = {path: plain(tensor) for path, tensor in case.tensors.items()}
    yield case.with_tensors(tensors).with_derivative(upstream=upstream)


def scalars_as_tensors(case: Case, scalars: Mapping[str, Any]) -> Cases:
    shape = next(iter(case.tensors.values())).shape if case.tensors else ()
    for name, value in scalars.items():
        if widen(cast(value, case.dtype)) == value or case.dtype in INEXACT:
            tensor = Tensor(cast(np.full(shape, value), case.dtype))
            yield case.with_statement(args=case.args | {name: tensor})


def plainer_scalars(case: Case, name: str) -> Cases:
    """The case with a plainer number, or a positive one, as the scalar operand `name`."""
    value = case.args[name]
    for plain in map(type(value), (*PLAIN_SCALARS, abs(value))):
        if plain == value:
            return
        yield case.with_statement(args=case.args | {name: plain})


def in_dtypes(case: Case, dtypes: Iterable[str], operands: list[str]) -> Cases:
    """The case with its `operands` in each of the dtypes that holds their values."""
    # A fill value that fits the case's own dtype must fit the other too.
    held = [value for value in case.args.values() if _holds(case.dtype, value)]
    for dtype in dtypes if operands else ():
        if not all(_holds(dtype, value) for value in held):
            continue
        other = _retyped(case, dtype, operands)
        pairs = ((other.tensors[p].values, case.tensors[p].values) for p in operands)
        # Rounding is fine, but an overflow would be another test.
        if all(np.allclose(widen(new), widen(old), 0.01, 0, True) for new, old in pairs):
            yield other


def _holds(dtype: str, value: object) -> bool:
    """False only for an integer beyond an integer dtype's range, which cannot be an axis."""
    if dtype not in INTEGER or not isinstance(value, int):
        return True
    low, high = integer_range(dtype)
    return min(low, -128) <= value <= high


def _retyped(case: Case, dtype: str, operands: list[str]) -> Case:
    tensors = {
        path: Tensor(cast(widen(case.tensors[path].values), dtype), case.tensors[path].layout)
        for path in operands
        if case.tensors[path].dtype == case.dtype
    }
    return case.with_tensors(tensors)


def _map_tensors(case: Case, change: Callable[[Array], Array]) -> Case:
    def changed(tensor: Tensor) -> Tensor:
        return Tensor(np.array(change(tensor.values), order="C"), tensor.layout)

    upstream = tuple(tensor and changed(tensor) for tensor in case.upstream)
    tensors = {path: changed(tensor) for path, tensor in case.tensors.items()}
    return case.with_tensors(tensors).with_derivative(upstream=upstream)


def single_elements(case: Case, mismatch: Mismatch) -> Cases:
    """For an elementwise op: the failing element alone, then repeated to fill a vector."""
    shapes = {tensor.shape for tensor in case.tensors.values()}
    full = np.broadcast_shapes(*shapes)
    size = int(np.prod(full))
    if size and shapes != {(size,)}:
        yield _map_tensors(case, lambda values: np.broadcast_to(values, full).ravel())
    if 1 < size <= 32 and len(shapes) > 1:
        # A kernel's vector loop can start at a greater length when nothing is broadcast.
        yield _map_tensors(case, lambda values: np.tile(np.broadcast_to(values, full).ravel(), 4))
    evidence = mismatch.evidence
    if evidence and evidence.indices and len(shapes) == 1:
        pairs = evidence.source == "derivative" and case.dtype in COMPLEX
        index = evidence.indices[0] // 2 if pairs else evidence.indices[0]
        for count in (n for n in (1, 2, 4, 8, 16, 32, 64, 128) if n < size):
            yield _map_tensors(case, lambda values: np.full(count, values.flat[index]))  # noqa: B023


def _windows(side: int) -> Iterator[slice]:
    yield from (slice(0, 1), slice(side - 1, side))
    # Powers of two reach any length, and keep a dim a multiple of 8 for as long as they can.
    cut = 2 ** (side - 1).bit_length() // 2
    while cut and side > 2:
        yield from (slice(0, side - cut), slice(cut, side))
        cut //= 2
    if 2 < side <= 8:
        yield from (slice(start, start + 1) for start in range(1, side - 1))


def _axes_that_may_be_one_dim(case: Case) -> Iterator[tuple[int, Places]]:
    """Axes of equal length, longest first: all together, then in smaller sets."""
    by_side: dict[int, list[tuple[str, int]]] = {}
    for path, tensor in case.tensors.items():
        for axis, side in enumerate(tensor.shape):
            by_side.setdefault(side, []).append((path, axis))
    for side, places in sorted(by_side.items(), reverse=True):
        subsets = (itertools.combinations(places, n) for n in (len(places), *range(1, len(places))))
        for subset in itertools.islice(itertools.chain(*subsets), 16 if side > 1 else 0):
            yield side, subset


def _sliced(case: Case, places: Places, window: slice, outputs: list[Shape] | None) -> Case:
    tensors = dict(case.tensors)
    for path, axis in places:
        values = tensors[path].values[(slice(None),) * axis + (window,)]
        tensors[path] = Tensor(values.copy(), tensors[path].layout)
    upstream = []
    for tensor, shape in zip(case.upstream, outputs or ()):
        if tensor is not None and len(shape) == len(tensor.shape):
            index = tuple(window if a != b else slice(None) for a, b in zip(shape, tensor.shape))
            tensor = Tensor(np.array(tensor.values[index]), tensor.layout)
        upstream.append(tensor)
    return case.with_tensors(tensors).with_derivative(upstream=tuple(upstream) or case.upstream)


def slices(case: Case, output_shapes: Callable[[Case], list[Shape] | None]) -> Cases:
    """`output_shapes` gives None for an invalid case, which rules out that set of axes."""
    for side, places in _axes_that_may_be_one_dim(case):
        misses = 0
        for window in _windows(side):
            outputs = output_shapes(_sliced(case, places, window, None))
            if outputs is not None:
                yield _sliced(case, places, window, outputs)
            misses += outputs is None
            if misses > 2 + 2 * (len(places) > 1) * side.bit_length():
                break


def fewer_dims(case: Case) -> Cases:
    """Without a leading dim of size 1 in the tensors of the highest rank, or in all."""
    lead = {p: t for p, t in case.tensors.items() if len(t.shape) > 1 and t.shape[0] == 1}
    top = max((len(tensor.shape) for tensor in lead.values()), default=0)
    highest = {path: tensor for path, tensor in lead.items() if len(tensor.shape) == top}
    for chosen in (lead, highest) if len(highest) < len(lead) else (lead,) if lead else ():
        yield case.with_tensors({p: Tensor(t.values[0], t.layout) for p, t in chosen.items()})


def without_scalar_shapes(case: Case, paths: Iterable[str]) -> Cases:
    """The case with a vector of one element in place of each 0-d tensor among `paths`."""
    scalars = {p: case.tensors[p] for p in paths if p in case.tensors and not case.tensors[p].shape}
    if scalars:
        yield case.with_tensors({p: Tensor(t.values.reshape(1)) for p, t in scalars.items()})


def without_empty_dims(case: Case) -> Cases:
    """The case with length 1 for each empty dim. New indices are 0, and other new values 1."""
    filled = {
        path: Tensor(cast(np.full([side or 1 for side in t.shape], t.dtype == case.dtype), t.dtype))
        for path, t in case.tensors.items()
        if t.values.size == 0
    }
    if filled:
        yield case.with_tensors(filled)


def without_edges(case: Case) -> Cases:
    """The case with one kind of edge value replaced in one tensor."""
    for path, tensor in case.tensors.items():
        if tensor.dtype in FLOATING + FLOAT8:
            values = widen(tensor.values)
            for name, mask in edge_masks(values, tensor.dtype).items():
                for stand_in in (0.0, 1.0) if name == "negative zero" else (1.0,):
                    if mask.any():
                        plain = cast(np.where(mask, stand_in, values), tensor.dtype)
                        yield case.with_tensors({path: Tensor(plain, tensor.layout)})


def with_ordinary_values(case: Case) -> Cases:
    """The case with all its edge values replaced at once: by 1, and then by 0.5."""
    for stand_in in (1.0, 0.5):
        plain = {}
        for path, tensor in case.tensors.items():
            if tensor.dtype in FLOATING + FLOAT8:
                values = widen(tensor.values)
                edges = np.any(list(edge_masks(values, tensor.dtype).values()), axis=0)
                if edges.any():
                    ordinary = cast(np.where(edges, stand_in, values), tensor.dtype)
                    plain[path] = Tensor(ordinary, tensor.layout)
        if plain:
            yield case.with_tensors(plain)


def _plainer(values: Array, parts: int) -> Iterator[Array]:
    """Whole-tensor changes first, then ones in more and more, smaller places."""
    yield np.ones_like(values)
    if values.dtype.kind in "fi":
        yield np.abs(values)
    if values.dtype.kind == "c":
        yield np.abs(values.real) + 1j * np.abs(values.imag)
    if values.dtype.kind != "b":
        ordinary = np.isfinite(values) & (values != 0)
        extreme = far_from_one(values)
        for power in (0.0, 0.5, 0.8) if extreme.any() else ():
            tamer = values * np.abs(values.astype(complex)) ** (power - 1)
            yield _where(extreme, rounded(tamer, 2), values)
        # What must merely differ from 1 should not look as if it had to be 0, negative or large.
        for plain in (2, 0.5, 0.08) if values.dtype.kind == "f" else (2,):
            yield np.where(extreme | (np.isfinite(values) & (values.real <= 0)), plain, values)
        for digits in DIGITS:
            yield _where(ordinary, rounded(values, digits), values)
    count = 2
    while count <= min(parts, 2 * values.size - 1):
        for part in np.array_split(np.arange(values.size), min(count, values.size)):
            ones = values.copy()
            ones.flat[part] = 1
            yield ones
        count *= 2


def _where(mask: Array, new: Array, values: Array) -> Array:
    return np.where(mask, new.astype(values.dtype), values)


def plainer_values(current: Callable[[], Case], parts: int) -> Cases:
    """One sweep over all tensors. Each variant starts from the best case so far."""
    for position, first in enumerate(current().upstream):
        for step in itertools.count() if first is not None else ():
            case = current()
            tensor = case.upstream[position] if case.upstream else None
            plain = _nth_plainer(tensor, step, 0) if tensor else None
            if plain is None:
                break
            if plain is not tensor:
                yield case.with_derivative(
                    upstream=(*case.upstream[:position], plain, *case.upstream[position + 1 :]),
                )
    for path in current().tensors:
        for step in itertools.count():
            case = current()
            if (plain := _nth_plainer(case.tensors[path], step, parts)) is None:
                break
            if plain is not case.tensors[path]:
                yield case.with_tensors({path: plain})


def _nth_plainer(tensor: Tensor, step: int, parts: int) -> Tensor | None:
    """The tensor itself if that step changes nothing; None after the last step."""
    values = next(itertools.islice(_plainer(widen(tensor.values), parts), step, None), None)
    if values is None:
        return None
    values = cast(values, tensor.dtype)
    return tensor if values.tobytes() == tensor.values.tobytes() else Tensor(values, tensor.layout)
