"""A short line of NumPy that gives a finding's expected value. A line is run before it is used."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tensorfuzz.backends.inlining import inlined
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.backends.source import literal
from tensorfuzz.model.case import FUNCTION, Case, Tensor
from tensorfuzz.model.finding import Evidence
from tensorfuzz.report.scripts.facts import Facts
from tensorfuzz.report.scripts.literals import nested, number
from tensorfuzz_strategies.numerics import Array, in_plain_numpy, widen

_LONGEST = 100
_LISTED = 32
# The usual formulas for ops that NumPy lacks.
_FORMULAS = {
    "erf": "math.erf(x)",
    "erfc": "math.erfc(x)",
    "gammaln": "math.lgamma(x)",
    "ndtr": "math.erfc(-x / math.sqrt(2)) / 2",
    "rsqrt": "1 / np.sqrt(x)",
    "sigmoid": "1 / (1 + np.exp(-x))",
    "silu": "x / (1 + np.exp(-x))",
    "softsign": "x / (1 + np.abs(x))",
    "tanhshrink": "x - np.tanh(x)",
    "mish": "x * np.tanh(np.logaddexp(0, x))",
    "relu": "np.maximum(x, 0)",
    "relu6": "np.clip(x, 0, 6)",
    "hardtanh": "np.clip(x, min_val, max_val)",
    "hardsigmoid": "np.clip(x + 3, 0, 6) / 6",
    "hardswish": "x * np.clip(x + 3, 0, 6) / 6",
    "xlogy": "x * np.log(y)",
    "xlog1py": "x * np.log1p(y)",
    "softmax": "np.exp(x - np.logaddexp.reduce(x, axis, keepdims=True))",
    "log_softmax": "(x - np.logaddexp.reduce(x, axis, keepdims=True))",
}
# A framework may be installed beside NumPy 1, which lacks these.
_SINCE_NUMPY_2 = re.compile(
    r"np\.(cumulative_|unique_|matrix_transpose|vecdot|permute_dims|unstack|astype|concat\("
    r"|trapezoid|bitwise_count|matvec|vecmat|linalg\.(\w+_norm|svdvals|outer|cross|diagonal|trace"
    r"|vecdot|matmul|tensordot|matrix_transpose))|\b(stable|upper|correction|rtol|copy)="
)


def _calls(case: Case, write: Callable[[Array], str]) -> Iterator[str]:
    """The op in NumPy, if NumPy has it. `write` gives the source for an operand's values."""

    def source(value: Any) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(source, value))}]"
        return write(value.values) if isinstance(value, Tensor) else literal(value)

    binding = get_backend("numpy").ops.get(case.op)
    template = binding.forms[FUNCTION] if binding else _FORMULAS.get(case.op)
    if template and not case.is_program:
        args = binding.completed(case.args) if binding else case.args
        line = inlined(template, {name: source(value) for name, value in args.items()})
        yield re.sub(r"dtype_of\(('\w+')\)", r"\1", line).replace(", dtype=None", "")


def _evaluated(line: str) -> Any:
    """The line's value, or None if it is too long to read or does not run by itself."""
    if len(line) > _LONGEST or _SINCE_NUMPY_2.search(line):
        return None
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return eval(line, {"np": np, "math": math})
        except Exception:  # NumPy may refuse what the op allows, and a binding may need a helper.
            return None


def _wide(values: Array) -> str:
    """Exact digits, in float64 or int64."""
    if not 0 < values.size <= _LISTED:
        return f"np.ones({values.shape})"
    return f"np.array({nested(widen(values))})"


def _value_lines(case: Case, evidence: Evidence, facts: Facts) -> Iterator[str]:
    assert facts.outputs is not None
    shape, (index,) = facts.outputs[evidence.position].shape, evidence.indices
    part = f"[{evidence.position:d}]" * (len(facts.outputs) > 1)
    if facts.elementwise:

        def element(values: Array) -> Any:
            return np.broadcast_to(in_plain_numpy(values), shape).flat[index]

        def typed(values: Array) -> str:
            """Integers wrap in their own dtype."""
            text = number(element(values).item())
            return f"np.{values.dtype.name}({text})" if values.dtype.kind in "iu" else text

        for write in (lambda values: number(element(values).item()), typed):
            yield from (line + part for line in _calls(case, write))
    elif all(t.values.size <= _LISTED or (t.values == 1).all() for t in case.tensors.values()):
        place = ", ".join(map(str, np.unravel_index(index, shape))) if shape else ""
        yield from (line + part + f"[{place}]" * bool(place) for line in _calls(case, _wide))


def value_line(case: Case, evidence: Evidence, facts: Facts) -> str | None:
    """Source for the element that the evidence is about, if NumPy gives the saved value."""
    expected = evidence.expected
    if facts.outputs is None or facts.observe or len(evidence.indices) != 1:
        return None
    assert isinstance(expected, int | float | complex)
    for line in _value_lines(case, evidence, facts):
        value = _evaluated(line)
        if not isinstance(value, np.number | np.bool_ | float):
            continue
        # NumPy's narrow and unsigned numbers would round or wrap in the script's comparison.
        suffix = ".item()" * (not isinstance(value, float | complex))
        value = np.asarray(value).item()
        if value == expected or abs(value - expected) <= evidence.bound / 1000:
            return line + suffix
        if isinstance(expected, float) and expected != expected and value != value:
            return line + suffix
    return None


def shape_line(case: Case, position: int, expected: tuple[int, ...], facts: Facts) -> str | None:
    """Source for an output's shape, if NumPy gives the expected one."""

    def like(values: Array) -> str:
        return f"np.ones({values.shape})" if values.dtype.kind in "fc" else _wide(values)

    if facts.outputs is None:
        return None
    part = f"[{position:d}]" * (len(facts.outputs) > 1)
    lines = (f"{line}{part}.shape" for line in _calls(case, like))
    return next((line for line in lines if _evaluated(line) == expected), None)
