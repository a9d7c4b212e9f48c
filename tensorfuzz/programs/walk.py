"""Following a program statement by statement, with each result rounded to its dtype.

This finds every tensor's shape, dtype and storage, and whether the program has a defined result.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensorfuzz.backends.binding import Lacks
from tensorfuzz.engine.generator import MISFITS, CaseGenerator
from tensorfuzz.model.case import FUNCTION, Case, Ref, Statement, Tensor, substitute
from tensorfuzz.ops.sorts import stray_argument
from tensorfuzz.oracle.expectation import Expectation
from tensorfuzz.programs import kinds
from tensorfuzz.programs.dialect import Dialect, Invalid, demand
from tensorfuzz.programs.memory import Storage, Variable, contents, write
from tensorfuzz_strategies.domains import Domain, contains
from tensorfuzz_strategies.numerics import (
    BOOL,
    FLOATING,
    REAL,
    UNSIGNED,
    Array,
    cast,
    float_info,
    widen,
)

MAX_ELEMENTS = 2**18
FORMS = (FUNCTION, "method", "operator", "inplace")


@dataclass(frozen=True, eq=False)
class Step:
    """One statement as it ran."""

    statement: Statement
    # The reference's word on the same call as a single op, whose case holds the operands' values.
    expectation: Expectation
    # By path.
    operands: dict[str, Variable]
    # For a write: its target.
    results: tuple[Variable, ...]
    has_exact_operands: bool
    is_exact: bool

    @property
    def writes(self) -> bool:
        return self.statement.form == "inplace"


class Walk:
    """Each method raises Invalid, and then leaves the walk as it was."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.variables: dict[str, Variable] = {}
        # The present values of the tensors, widened, and the inputs that are Python numbers.
        self.values: dict[str, Array] = {}
        self.scalars: dict[str, Any] = {}
        self.steps: list[Step] = []
        self.is_autocast = False
        self._given: dict[int, Storage] = {}

    @classmethod
    def through(cls, dialect: Dialect, case: Case, inputs: Mapping[str, Tensor]) -> Walk:
        """The walk through a whole program, on these inputs."""
        walk, program = cls(dialect), case.program
        walk.is_autocast = bool(program.calling.autocast) and not program.calling.opts_out
        for name, tensor in inputs.items():
            if name in program.calling.scalars:
                walk.add_scalar(name, tensor)
            else:
                walk.add_input(name, tensor, is_constant=name in case.constants)
        for statement in program.statements:
            walk.add(statement)
        demand(set(program.outputs) <= walk.variables.keys(), "an output is no tensor of it")
        return walk

    def add_scalar(self, name: str, tensor: Tensor) -> None:
        demand(
            tensor.shape == () and tensor.dtype in ("float64", "int64"), "it is no Python number"
        )
        self.scalars[name] = tensor.values.item()

    def add_input(self, name: str, tensor: Tensor, is_constant: bool = False) -> None:
        demand(tensor.dtype in REAL + BOOL, "a program holds no complex numbers")
        dialect, places = self.dialect, _numbered(tensor.shape)
        storage = Storage(tensor.dtype, tensor.values.size, owners=0, is_input=True)
        storage.is_row_major, storage.is_open = tensor.view is None, is_constant
        storage.is_constant = is_constant
        if (view := tensor.given) is not None:
            demand(dialect.passes_memory and dialect.backend.strided, "inputs cannot share memory")
            demand(not is_constant, "a constant shares no memory")
            places = view._replace(storage=_numbered(view.storage.shape)).array()
            storage.size = view.storage.size
            storage = self._given.setdefault(id(view.storage), storage)
        is_writable = dialect.passes_memory and not is_constant and tensor.layout != "expanded"
        storage.is_frozen |= not is_writable
        storage.variables.insert(storage.owners, Variable(name, tensor.dtype, storage, places))
        self.variables[name] = storage.variables[storage.owners]
        self.values[name] = widen(tensor.values)
        storage.owners += 1

    def preview(self, statement: Statement) -> Expectation:
        """What the statement would give, as a single op on the present values."""
        generator = self.dialect.generator(statement.op)
        given = {path: self._argument(statement.op, ref) for path, ref in statement.refs.items()}
        case = Case.of(statement.op, substitute(statement.args, given), statement.form)
        cause = stray_argument(generator.spec, case.args)
        demand(cause is None, str(cause))
        try:
            with np.errstate(all="ignore"):
                _check_call(generator, case, statement.domains or {})
                trial = generator.prepare(case)
                if trial is None or trial.expectation is None:
                    raise Invalid(f"{statement.op} has no defined result there")
                _check_results(trial.expectation)
        except MISFITS as error:
            raise Invalid(f"the arguments of {statement.op} do not go together: {error}") from None
        return trial.expectation

    def add(self, statement: Statement, expectation: Expectation | None = None) -> Step:
        """Runs a statement. `expectation` is its `preview`, if that is at hand."""
        expectation = expectation or self.preview(statement)
        operands = {p: self.variables[statement.refs[p].name] for p in expectation.case.tensors}
        outputs = [widen(cast(y, d)) for y, d in zip(expectation.outputs, expectation.dtypes)]
        has_exact_operands = all(operand.storage.is_exact for operand in operands.values())
        demand(has_exact_operands or statement.op not in _NEED_EXACT, "it needs exact operands")
        is_exact = has_exact_operands and _rounds_nothing(expectation, outputs)
        if statement.form == "inplace":
            results = [self._write(statement, expectation, operands, outputs, is_exact)]
        else:
            names = statement.results
            demand(len(set(names) - {*self.variables, *self.scalars}) == len(names), "a name twice")
            demand(
                (len(names), statement.unpacks) == (len(outputs), expectation.several),
                f"{statement.op} has another number of results",
            )
            results = self._place(names, expectation, operands, is_exact)
            for result, values in zip(results, outputs):
                result.storage.variables.append(result)
                self.variables[result.name], self.values[result.name] = result, values
        step = Step(statement, expectation, operands, tuple(results), has_exact_operands, is_exact)
        self.steps.append(step)
        return step

    def _argument(self, op: str, ref: Ref) -> Any:
        if ref.name in self.scalars:
            number = self.scalars[ref.name]
            demand(math.isfinite(number), "a Python scalar is not finite")
            return int(ref.scale * number) % ref.count if ref.count else number
        demand(ref.name in self.variables and not ref.count, f"{ref.name} is not defined")
        variable = self.variables[ref.name]
        values = operand_values(op, variable, self.values)
        return Tensor(cast(values, variable.dtype))

    def _write(
        self,
        statement: Statement,
        expectation: Expectation,
        operands: dict[str, Variable],
        outputs: list[Array],
        is_exact: bool,
    ) -> Variable:
        target, *sources = operands.values()
        storage, result = (
            target.storage,
            [(y.shape, d) for y, d in zip(outputs, expectation.dtypes)],
        )
        demand(
            not statement.results and result == [(target.shape, target.dtype)], "it does not fit"
        )
        demand(self.dialect.writes and not storage.is_frozen, "it is read-only")
        demand(not target.overlaps_itself, "two elements of its target are one")
        for source in (source for source in sources if source.storage is storage):
            is_same = expectation.spec.elementwise and np.array_equal(source.places, target.places)
            overlaps = np.isin(source.places, target.places).any()
            demand(is_same or not overlaps, "it reads what it is writing")
        values = dict(self.values)
        write(target, outputs[0], values)
        if any(variable.dtype != storage.dtype for variable in storage.variables):
            floats = (one for one in storage.variables if one.dtype in FLOATING)
            is_plain = all(_is_normal(values[one.name], one.dtype) for one in floats)
            demand(is_exact and is_plain, "its bits are not defined")
        self.values, storage.is_written = values, True
        storage.is_exact &= is_exact
        return target

    def _place(
        self,
        names: Collection[str],
        expectation: Expectation,
        operands: dict[str, Variable],
        is_exact: bool,
    ) -> list[Variable]:
        """The results of an op: views of its operands, or tensors in new storages."""
        memory, spec, dtypes = self.dialect.backend.memory, expectation.spec, expectation.dtypes
        op, sources = spec.name, list(operands.values())
        is_view = bool(sources) and (
            op in memory.views
            or (op in memory.views_if_contiguous and sources[0].is_contiguous)
            or (op in memory.views_if_same_dtype and sources[0].dtype == dtypes[0])
        )
        if is_view:
            storages = [one.storage for one in sources] * len(names)
            parts = zip(names, dtypes, storages, _viewed_places(expectation, operands))
            return [Variable(*part) for part in parts]
        if memory.source:
            is_open = op in memory.open or op in memory.views_if_contiguous
        else:
            is_open = op != "copy" and (spec.exact or not (spec.elementwise or op in kinds.WHOLE))
        for source in sources:
            source.storage.is_frozen |= is_open
        is_row_major = (
            bool(memory.source)
            and (spec.elementwise or op in kinds.ROW_MAJOR)
            and all(source.is_contiguous and _has_one_layout(source) for source in sources)
        )
        flags = {"is_row_major": is_row_major, "is_exact": is_exact}
        flags |= {"is_open": is_open, "is_frozen": is_open}
        flags["is_constant"] = all(x.storage.is_constant for x in operands.values())
        return [
            Variable(name, dtype, Storage(dtype, y.size, **flags), _numbered(y.shape))  # type: ignore[arg-type]
            for name, dtype, y in zip(names, dtypes, expectation.outputs)
        ]


_NEED_EXACT = kinds.VALUE_SIZED | {"view_dtype", "nextafter", "frexp"}


def operand_values(op: str, variable: Variable, values: dict[str, Any]) -> Any:
    """What an op reads of an operand. `as_strided` reads the storage from its first element on."""
    demand(op != "view" or variable.is_contiguous, "view needs a contiguous operand")
    if op != "as_strided":
        return values[variable.name]
    storage = variable.storage
    is_known = storage.is_row_major and variable.dtype == storage.dtype and variable.places.size
    demand(is_known, "as_strided needs a known layout")
    return contents(storage, values)[variable.places.flat[0] :]


def _numbered(shape: tuple[int, ...]) -> Array:
    return np.arange(math.prod(shape)).reshape(shape)


def _has_one_layout(variable: Variable) -> bool:
    """False for a view whose dims of length 1 may have strides that suggest channels last."""
    return len(variable.shape) < 4 or variable in variable.storage.variables[:1]


def _viewed_places(expectation: Expectation, operands: dict[str, Variable]) -> list[Array]:
    places = {path: operand.places for path, operand in operands.items()}
    if "dtype" in expectation.args or expectation.spec.elementwise:
        return list(places.values())
    if expectation.spec.name == "as_strided":
        places = {p: np.arange(x.places.flat[0], x.storage.size) for p, x in operands.items()}
    return list(map(np.asarray, expectation.call(places)))


def _is_normal(values: Array, dtype: str) -> bool:
    sizes = np.abs(values)
    return bool(((sizes >= float_info(dtype).tiny) & np.isfinite(sizes)).all())


def _check_call(
    generator: CaseGenerator, case: Case, domains: Mapping[str, Domain | Array]
) -> None:
    demand(case.form in FORMS and case.form in generator.binding.forms, f"no {case.form} form")
    has_receiver = next(iter(case.args), None) in case.tensors
    demand(has_receiver or case.form == FUNCTION or (case.form == "operator" and case.tensors), "")
    for note in generator.binding.each(Lacks):
        demand(not np.any(note.when(case.view)), note.reason)
    demand(not generator.has_scalar_out_of_range(case), "a Python scalar does not fit the dtype")
    if case.dtype in FLOATING:
        sizes = map(abs, generator.scalar_operands(case).values())
        demand(not any(0 < size < float_info(case.dtype).tiny for size in sizes), "it may be 0")
    floats = {tensor.dtype for tensor in case.tensors.values()}.intersection(FLOATING)
    demand(len(floats) < 2 or case.op in kinds.PROMOTING, "its operands have two dtypes")
    if generator.mode.function:
        is_sized = case.op.startswith("advanced_") and "mask" in case.tensors
        demand(not is_sized and "repeats" not in case.tensors, "values decide a shape")
    for path, domain in domains.items():
        if (tensor := case.tensors.get(path)) is not None:
            is_valid = (
                contains(domain, tensor.values, tensor.dtype)
                if isinstance(domain, Domain)
                else np.array_equal(widen(domain), widen(tensor.values))
            )
            demand(is_valid, f"{path} is outside the domain of {case.op}")


def _check_results(expectation: Expectation) -> None:
    """No overflow or NaN from finite operands: what follows would hinge on how it came about."""
    numbers = [np.asarray(x) for x in expectation.args.values() if isinstance(x, float)]
    is_finite = all(np.isfinite(x).all() for x in [*expectation.point.values(), *numbers])
    demand(expectation.outputs, "it has no result")
    for output, dtype in zip(expectation.outputs, expectation.dtypes):
        demand(output.size <= MAX_ELEMENTS and dtype in REAL + BOOL, "too large, or complex")
        if dtype in FLOATING:
            sizes = np.abs(output if is_finite else output[np.isfinite(output)])
            demand((sizes <= float_info(dtype).max / 4).all(), "a result is not finite")
        elif dtype not in UNSIGNED + BOOL:
            demand((widen(cast(output, dtype)) == output).all(), "a signed integer overflows")


def _rounds_nothing(expectation: Expectation, outputs: list[Array]) -> bool:
    """True if every right implementation gives these outputs, given exact operands."""
    spec, narrowest = expectation.spec, expectation.narrowest
    if narrowest is None:
        return True
    if spec.exact and not spec.ulps and not expectation.has_rounded_scalar:
        pairs = zip(outputs, expectation.outputs)
        if spec.name != "astype":
            return all(np.array_equal(rounded, exact, equal_nan=True) for rounded, exact in pairs)
    numbers = [x for x in expectation.args.values() if isinstance(x, float | np.ndarray)]
    most = 1 / float_info(narrowest).eps / 8
    return spec.name in kinds.WHOLE and all(
        ((x == np.round(x)) & (np.abs(x) <= most)).all()
        for x in (np.asarray(one, float) for one in (*numbers, *outputs))
    )
