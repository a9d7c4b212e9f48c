"""What a script compares: how it reads `got`, what `expected` is and where that comes from."""

from __future__ import annotations

import cmath
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensorfuzz.backends.source import literal, parameter
from tensorfuzz.backends.spelling import Spelling, Unspelled
from tensorfuzz.model.case import FORWARD
from tensorfuzz.model.finding import STRAY_WRITE, Evidence, Finding
from tensorfuzz.report.scripts import numpy_lines
from tensorfuzz.report.scripts.facts import Facts
from tensorfuzz.report.scripts.literals import nested, number
from tensorfuzz.report.scripts.operands import Operands, operands_of
from tensorfuzz.report.scripts.running import Results, may_be_none
from tensorfuzz_strategies.numerics import COMPLEX, DTYPES, FLOATING, float_info, widen

_EQUAL = "assert got == expected"
_TYPE = re.compile(r"(\w*)\[((?:\d{1,19}(?:, \d{1,19})*)?)\]", re.ASCII)
_LISTED = 64


@dataclass(frozen=True)
class Check:
    # Source for `got`, from the results of a call.
    got: Callable[[Results], str]
    expected: str
    # Where the expected value comes from, for a comment.
    origin: str
    assertion: str = _EQUAL
    # `expected` is read before the call.
    is_earlier: bool = False
    # A right result of the eager call can stand in for `expected`.
    suits_eager: bool = False


def watched_operand(finding: Finding) -> str | None:
    """The operand that a mutation changed."""
    evidence, names = finding.mismatch.evidence, list(operands_of(finding.case))
    is_known = evidence and evidence.source == "input" and evidence.position < len(names)
    return names[evidence.position] if evidence and is_known else None


def _is_foreign(dtype: str) -> bool:
    return dtype.startswith(("bfloat16", "float8"))


def _type_in(text: Any) -> tuple[str, tuple[int, ...]]:
    """The dtype, which may be left out, and the shape in a text like "float32[2, 3]"."""
    match = _TYPE.fullmatch(text) if isinstance(text, str) else None
    if match is None or match[1] not in ("", *DTYPES):
        raise Unspelled
    return match[1], tuple(int(side) for side in match[2].split(",") if side)


def _error(evidence: Evidence) -> float:
    """How far off the saved result is. A NaN is infinitely far."""
    if not isinstance(evidence.got, int | float | complex):
        return 0.0
    assert isinstance(evidence.expected, int | float | complex)
    difference = complex(evidence.got - evidence.expected)
    error = math.hypot(difference.real, difference.imag)
    return math.inf if math.isnan(error) else error


def _bound(evidence: Evidence) -> str:
    """The saved bound, in two digits unless those would let the saved result pass."""
    short = float(f"{evidence.bound:.2g}")
    return number(short if _error(evidence) > 1.1 * short else evidence.bound)


def _shortened(expected: complex, bound: float) -> complex:
    """A float without the digits that lie far below its bound, where the reference has noise."""
    if not isinstance(expected, float):
        return expected
    shorter = (0.0, *(float(f"{expected:.{digits}g}") for digits in range(1, 17)))
    return next((one for one in shorter if abs(one - expected) < bound / 1000), expected)


def _assertion(evidence: Evidence, expected: complex, many: bool) -> str:
    if isinstance(expected, complex) and not cmath.isfinite(expected):
        # Which part of a complex number becomes infinite or NaN is left open.
        test = "~np.isfinite(got)" if many else "not np.isfinite(got)"
    elif expected != expected:
        test = "np.isnan(got)"
    elif not evidence.bound or cmath.isinf(expected):
        test = "got == expected"
    else:
        test = f"abs(got - expected) <= {_bound(evidence)}"
    return f"assert np.all({test})" if many else f"assert {test}"


class Checks:
    """Writes the check for a finding's evidence. The input is repeated `copies` times."""

    def __init__(
        self, finding: Finding, facts: Facts, spelling: Spelling, operands: Operands, copies: int
    ) -> None:
        self._finding, self._case, self._facts = finding, finding.case, facts
        self._spelling, self._operands, self._copies = spelling, operands, copies
        self._reference = "the reference" if facts.is_users else "the op's definition"
        self._reference = "the ops' definitions" if self._case.is_program else self._reference

    def check(self, evidence: Evidence) -> Check:
        if evidence.source in ("output", "derivative") and evidence.indices:
            return self._number(evidence)
        writers = {
            "shape": self._shape,
            "dtype": self._dtype,
            "count": self._count,
            "derivative": self._derivative_type,
            "input": self._mutation,
            "alias": self._alias,
        }
        if evidence.source not in writers:
            raise Unspelled
        return writers[evidence.source](evidence)

    def readable(self, source: str, dtype: str | None = None) -> str:
        """A tensor as something with NumPy's methods. Its dtype is None where it is not known."""
        is_foreign = _is_foreign(dtype or self._case.dtype)
        return ((is_foreign and self._spelling.readable_foreign) or self._spelling.readable).format(
            source
        )

    def observed(self, results: Results) -> str:
        """Source for the properties that any right result has, where several results are right."""
        assert self._facts.observe is not None
        each = (
            results.sequence or f"[{', '.join(map(results.output, range(len(results.outputs))))}]"
        )
        outputs = f"[np.array({self.readable('t')}.tolist()).reshape(t.shape) for t in {each}]"
        arguments = [outputs]
        for name, value in self._case.arrays(widen).items():
            if isinstance(value, list) or np.size(value) > _LISTED:
                raise Unspelled
            if isinstance(value, np.ndarray):
                source = f"np.array({nested(value)})" if value.size else f"np.ones({value.shape})"
                source += ".astype('uint64')" * (value.dtype == np.uint64 and value.size == 0)
            else:
                source = literal(value)
            arguments.append(f"{name}={source}")
        return f"{self._facts.observe.__name__}({', '.join(arguments)})"

    def _output(self, results: Results, position: int) -> str:
        """An output, or after a program's outputs, an input that it wrote to."""
        place = position - len(self._case.program.outputs)
        if 0 <= place < len(self._facts.finals):
            return self._facts.finals[place]
        return results.output(position)

    def _type_of(self, evidence: Evidence) -> tuple[str | None, tuple[int, ...] | None]:
        """The dtype and shape of the tensor that the evidence is about, where known."""
        case, facts, position = self._case, self._facts, evidence.position
        if evidence.source == "derivative" and case.derivative_kind not in FORWARD:
            if position >= len(case.wrt):
                raise Unspelled
            leaf = case.tensors[case.wrt[position]]
            return leaf.dtype, leaf.shape
        if facts.observe and evidence.source == "output":
            return "float64", None
        if facts.outputs is None or facts.dtypes is None or position >= len(facts.outputs):
            return None, None
        return facts.dtypes[position], facts.outputs[position].shape

    def _element(self, evidence: Evidence, results: Results) -> str:
        (dtype, shape), indices, part = self._type_of(evidence), list(evidence.indices), ""
        if evidence.source == "derivative":
            tensor = results.derivative(evidence.position)
            if dtype is None and self._case.dtype in COMPLEX:
                raise Unspelled
            if dtype in COMPLEX:
                indices, part = [i // 2 for i in indices], ("real", "imag")[indices[0] % 2]
            array = self.readable(tensor, dtype)
        elif self._facts.observe:
            array = f"{self.observed(results)}[{evidence.position:d}]"
        else:
            array = self.readable(self._output(results, evidence.position), dtype)
        flat = array if shape is not None and len(shape) == 1 else f"{array}.ravel()"
        dotted = f".{part}" * bool(part)
        if self._copies > 1:
            source = f"{flat}[{indices[0]:d}::{self._case.elements}].tolist()"
            source = f"np.unique({f'np.{part}({source})' if part else source})"
        elif len(indices) > 1:
            source = f"sum({flat}.tolist()[i] for i in {literal(indices)}){dotted}"
        elif shape is not None and math.prod(shape) == 1:
            source = f"{array}.item(){dotted}"
        else:
            source = f"{flat}[{indices[0]:d}].item(){dotted}"
        if evidence.source == "derivative" and may_be_none(self._finding) and tensor.isidentifier():
            return f"0.0 if {tensor} is None else {source}"
        return source

    def _number(self, evidence: Evidence) -> Check:
        expected, dtype = evidence.expected, self._type_of(evidence)[0]
        if not isinstance(expected, int | float | complex):
            raise Unspelled
        is_exact = isinstance(expected, int)
        line, origin = None, f"by {self._reference}{'' if is_exact else ', in float64'}"
        if evidence.source == "derivative":
            origin = f"the derivative of {self._reference}, in float64"
            origin += ", summed over tied elements" * (len(evidence.indices) > 1)
        if dtype in FLOATING and float(float_info(dtype).max) < abs(expected) < math.inf:
            origin = f"{expected:.6g} {origin}, which overflows {dtype}"
            expected = math.copysign(math.inf, expected.real)
        elif evidence.source == "output" and not self._facts.is_users:
            line = numpy_lines.value_line(self._case, evidence, self._facts)
        return Check(
            lambda results: self._element(evidence, results),
            line or number(_shortened(expected, evidence.bound)),
            number(_shortened(expected, evidence.bound)) if line else origin,
            _assertion(evidence, expected, self._copies > 1),
            # Eager may be off by the bound too, which must not hide the failure.
            suits_eager=_error(evidence) > 2.2 * evidence.bound
            and not self._facts.observe
            and self._copies == 1,
        )

    def _shape(self, evidence: Evidence) -> Check:
        shape, position = _type_in(evidence.expected)[1], evidence.position
        line = numpy_lines.shape_line(self._case, position, shape, self._facts)
        return Check(
            lambda results: f"tuple({self._output(results, position)}.shape)",
            line or str(shape),
            str(shape) if line else f"by {self._reference}",
            suits_eager=True,
        )

    def _dtype(self, evidence: Evidence) -> Check:
        def got(results: Results) -> str:
            return f"{self._output(results, evidence.position)}.dtype"

        origin = f"by {self._reference} and the dtypes of the inputs"
        if evidence.expected == "integer":
            return Check(got, "'an integer dtype'", origin, "assert 'int' in str(got)")
        if evidence.expected not in DTYPES:
            raise Unspelled
        return Check(got, self._spelling.dtype(str(evidence.expected)), origin, suits_eager=True)

    def _count(self, evidence: Evidence) -> Check:
        def got(results: Results) -> str:
            if not results.sequence:
                raise Unspelled
            return f"len({results.sequence})"

        origin = f"outputs, by {self._reference}"
        return Check(got, literal(evidence.expected), origin, suits_eager=True)

    def _derivative_type(self, evidence: Evidence) -> Check:
        dtype, shape = _type_in(evidence.expected)
        if not dtype:
            raise Unspelled
        return Check(
            lambda results: "{0}.dtype, tuple({0}.shape)".format(
                results.derivative(evidence.position)
            ),
            f"{self._spelling.dtype(dtype)}, {shape}",
            "as the tensor that it belongs to",
        )

    def _mutation(self, evidence: Evidence) -> Check:
        name = watched_operand(self._finding)
        if name not in self._operands.tensors or name is None:
            raise Unspelled
        tensor, view = self._operands.tensors[name], self._operands.view(name)
        array, origin = self.readable(self._operands.storage(name), tensor.dtype), "before the call"
        if self._finding.mismatch.symptom == STRAY_WRITE:
            if view is None or tensor.given or tensor.values.size > _LISTED:
                raise Unspelled
            places = np.arange(view.storage.size).reshape(view.storage.shape)
            inside = sorted(set(view._replace(storage=places).array().ravel().tolist()))
            source = f"np.delete({array}.tolist(), {inside}).tolist()"
            origin = f"what lies outside {name}, {origin}"
        else:
            source = f"{array}.tolist()"
        has_nan = tensor.values.dtype.kind not in "biu" and np.isnan(widen(tensor.storage)).any()
        assertion = "np.testing.assert_array_equal(got, expected)" if has_nan else _EQUAL
        return Check(lambda _: source, source, origin, assertion, is_earlier=True)

    def _alias(self, evidence: Evidence) -> Check:
        address, inputs = self._spelling.address, list(map(parameter, self._case.tensors))
        if address is None or len(evidence.indices) != 1:
            raise Unspelled

        def got(results: Results) -> str:
            one, other = (
                address.format(inputs[p] if p < len(inputs) else results.output(p - len(inputs)))
                for p in (*evidence.indices, evidence.position)
            )
            return f"'shared' if {one} == {other} else 'separate'"

        origin = "by the framework's documentation of views"
        return Check(got, literal(evidence.expected), origin, suits_eager=True)
