"""The steps that a reference took, each with the dtype that it was taken in.

A framework's recorder makes the tape, of the backward pass too. `replay` runs it in float64.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol

import numpy as np

from tensorfuzz_strategies.numerics import FLOAT8, FLOATING, ROUNDED, Array, float_info


class Kind(Enum):
    """How a step can err."""

    # It copies or masks, and is exact.
    MOVE = auto()
    # A maximum or a sort. It is exact too, but may pick any of several equal candidates.
    SELECT = auto()
    # A comparison, or a cast that loses nothing. It is exact, but shows its operands' rounding.
    WIDEN = auto()
    # Its result is rounded, and an error in an operand would do no more than that.
    PRODUCT = auto()
    # Any other function of single elements.
    POINTWISE = auto()
    # One whose textbook formula subtracts from 1, as that of tanh or expm1 does.
    NEAR_ONE = auto()
    # It is linear in each operand. A scatter may add in the dtype of its result.
    SUM = auto()
    SCATTER = auto()
    SOFTMAX = auto()
    LOG_SOFTMAX = auto()
    # Rounding to an integer, and to float8. The exact run does these too.
    JUMP = auto()
    QUANTISE = auto()
    # Anything else, which is taken to be backward stable.
    OTHER = auto()


EXACT = (Kind.MOVE, Kind.SELECT, Kind.WIDEN)
_MATRIX_PRODUCTS = ("addmm", "addmv", "baddbmm", "bmm", "dot", "dot_general", "mm", "mv")


def cast_kind(source: str, target: str) -> Kind:
    if source == target or (source not in ROUNDED and target not in ROUNDED):
        return Kind.MOVE
    if target in FLOAT8 or target not in ROUNDED:
        return Kind.QUANTISE if target in FLOAT8 else Kind.MOVE if target == "bool" else Kind.JUMP
    if source not in ROUNDED:
        return Kind.WIDEN if source in ("bool", "int8", "uint8") else Kind.PRODUCT
    before, after = float_info(source), float_info(target)
    return Kind.WIDEN if after.eps <= before.eps and after.max >= before.max else Kind.PRODUCT


class Unrecordable(Exception):
    """The reference took numbers out of its framework, or has a step that cannot be followed."""


class RandomReference(Exception):
    """The reference draws random numbers."""


@dataclass(slots=True, eq=False)
class Step:
    # From the operands' values to the results', all floats in float64.
    call: Callable[[list[Any]], Sequence[Any]]
    operands: Sequence[int]
    # The dtype that the reference holds each result in.
    dtypes: Sequence[str]
    kind: Kind
    # The results lie in the memory of these operands, and `writes` says that the step changes it.
    owners: Sequence[int] = ()
    writes: bool = False
    # For a sum: from its operands to its terms, or their factors, along the last axis.
    rows: Callable[..., Sequence[Array]] | None = None
    # A sum that a kernel may take through a transform, as Winograd's and Fourier's are.
    is_convolution: bool = False
    # The framework's name for it. PyTorch and JAX agree on "abs", "exp" and "mul".
    name: str = ""
    # For a softmax.
    axis: int = -1
    results: Sequence[int] = ()
    # It depends on an upstream gradient or a tangent.
    is_backward: bool = False
    # Something is computed from its results. If not, their one rounding is the output's own.
    is_read: bool = False
    # Its first operand has been rounded on the way here.
    is_downstream: bool = False
    # An operand is a Python number that may have come out of a tensor of this dtype.
    borrows: str | None = None

    @property
    def may_be_expanded(self) -> bool:
        """Whether it is a real product that a kernel may multiply out: see `expansion`."""
        is_product = self.name in _MATRIX_PRODUCTS and self.rows is not None
        is_product |= self.name == "mul" and self.is_backward and len(self.operands) == 2
        return is_product and self.dtypes[0] in FLOATING


@dataclass(eq=False)
class Tape:
    """Values are numbered. The first are the inputs, then upstream gradients and tangents."""

    # Between the values that steps take and NumPy arrays, without a copy.
    to_array: Callable[[Any], Array] = np.asarray
    from_array: Callable[[Array], Any] = np.asarray
    steps: list[Step] = field(default_factory=list)
    constants: dict[int, Array] = field(default_factory=dict)
    # None stands for a derivative that is 0.
    results: list[int | None] = field(default_factory=list)
    dtypes: list[str] = field(default_factory=list)
    # No value of an input decided which steps were taken.
    is_static: bool = True
    writes: bool = False
    # A step stores at given indices, and does not add.
    overwrites: bool = False
    # By value: the one whose memory it lies in. By those: the steps whose results are there.
    _roots: list[int] = field(default_factory=list)
    _sources: dict[int, set[Step]] = field(default_factory=dict)
    _seeded: set[int] = field(default_factory=set)
    _kinds: set[Kind] = field(default_factory=set)

    def new_value(self, dtype: str, is_seed: bool = False, owner: int | None = None) -> int:
        number = len(self.dtypes)
        self.dtypes.append(dtype)
        self._roots.append(number if owner is None else self._roots[owner])
        if is_seed:
            self._seeded.add(self._roots[number])
        return number

    def constant(self, values: Array, dtype: str) -> int:
        number = self.new_value(dtype)
        self.constants[number] = values
        return number

    def add(self, step: Step) -> Sequence[int]:
        """Appends a step, and gives the numbers of its results."""
        roots = [self._roots[operand] for operand in step.operands]
        step.is_backward = not self._seeded.isdisjoint(roots)
        step.is_downstream = bool(roots and self._sources.get(roots[0]))
        sources = {source for root in roots for source in self._sources.get(root, ())}
        if step.kind is not Kind.MOVE:
            for source in sources:
                source.is_read = True
            sources = sources if step.kind in EXACT else {step}
        owners = [step.operands[position] for position in step.owners]
        step.results = [
            self.new_value(dtype, step.is_backward, owner)
            for dtype, owner in itertools.zip_longest(step.dtypes, owners)
        ]
        for result in step.results:
            self._sources.setdefault(self._roots[result], set()).update(sources)
        self.writes |= step.writes
        self.steps.append(step)
        self._kinds.add(step.kind)
        return step.results

    @property
    def has_formulas(self) -> bool:
        """Whether a textbook formula can change its results."""
        return self.has(Kind.NEAR_ONE) or any(
            step.is_convolution or step.may_be_expanded for step in self.steps
        )

    def has(self, kind: Kind) -> bool:
        return kind in self._kinds


class Recorder(Protocol):
    def record(
        self,
        function: Callable[[list[Any]], Sequence[Any]],
        tensors: list[Any],
        inputs: int,
        derivative: str | None,
    ) -> Tape:
        """Calls `function` with the tensors, of which those after the first `inputs` are seeds."""
