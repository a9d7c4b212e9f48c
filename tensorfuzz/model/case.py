"""A test case as plain data: a program, the derivative to take of it, and how it is staged."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from tensorfuzz_strategies.domains import Domain
from tensorfuzz_strategies.layouts import CONTIGUOUS, View, arrange
from tensorfuzz_strategies.numerics import INEXACT, Array, Shape, dtype_name

FUNCTION = "function"
# An "operator" with a Python scalar on its left is the reflected operator.
FORMS = (FUNCTION, "method", "operator", "module", "inplace", "out")
USUAL_DERIVATIVES = ("reverse", "forward", "second")
# "second" is reverse over reverse. These give the same numbers, but from different formulas.
SECOND_ORDER = ("second", "reverse_over_forward", "forward_over_reverse")
DERIVATIVES = (*USUAL_DERIVATIVES, "reverse_over_forward")
# The other two orders of nesting, which only programs ask for.
NESTED = ("forward_over_reverse", "forward_over_forward")
# These give one result for each output, and take no upstream gradient.
FORWARD = ("forward", "forward_over_forward")
# Stands for the upstream gradients among the inputs that a call may change.
UPSTREAM = "upstream"
# In place of an op's name, for a case of several statements.
PROGRAM = "program"
# Inputs with these names steer an op. They have no say in its dtype, and no derivative.
AUXILIARY = ("condition", "mask", "indices")


@dataclass(frozen=True, eq=False)
class Tensor:
    """A view of a storage. `values` are what the view shows.

    `Tensor(values, layout)` has a storage of its own, which the named layout arranges.
    `Tensor.viewing(view)` lies in a given one, which may be larger and which others may share.
    """

    values: Array
    layout: str = CONTIGUOUS
    # The view that `viewing` was given. It takes the place of the layout.
    given: View | None = field(default=None, kw_only=True)

    @classmethod
    def viewing(cls, view: View) -> Tensor:
        """Inputs whose views have the very same storage array share memory in the target too."""
        return cls(view.array().copy(), given=view)

    @cached_property
    def view(self) -> View | None:
        """The storage, and where the values lie in it. None if they are all of it, in order."""
        return self.given or arrange(self.values, self.layout)

    @property
    def storage(self) -> Array:
        """The memory that a target is given, with whatever lies between the view's elements."""
        return self.values if self.view is None else self.view.storage

    @property
    def dtype(self) -> str:
        return dtype_name(self.values.dtype)

    @property
    def shape(self) -> Shape:
        return self.values.shape


def leaves(args: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """The arguments of one type by path: "x", or "xs[0]" for those in a list."""
    found = {}
    for name, value in args.items():
        if isinstance(value, kind):
            found[name] = value
        elif isinstance(value, list):
            found |= {f"{name}[{i}]": v for i, v in enumerate(value) if isinstance(v, kind)}
    return found


def substitute(args: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """`args` with new values at some paths."""
    result = dict(args)
    for path, value in values.items():
        if path[-1] == "]":
            name, _, index = path[:-1].partition("[")
            result[name] = list(result[name])
            result[name][int(index)] = value
        else:
            result[path] = value
    return result


@dataclass(frozen=True)
class Ref:
    """An argument that is one of a program's inputs, or the result of an earlier statement.

    With a `count` it is an integer that depends on a Python scalar: `int(scale * name) % count`.
    """

    name: str
    scale: int = 0
    count: int = 0


@dataclass(frozen=True, eq=False)
class Statement:
    """One call of one op."""

    op: str
    # Tensors, lists of tensors, and attributes: None, numbers, strings and tuples of those.
    args: dict[str, Any]
    form: str = FUNCTION
    # The buffer of the "out" form.
    out: Tensor | None = None
    # Why the call must be refused, if it must.
    invalid: str | None = None
    # In a program: names for its outputs. A statement in the "inplace" form has none.
    results: tuple[str, ...] = ()
    # The op gives a sequence of outputs, even if that holds only one.
    unpacks: bool = False
    # By path, the values that an operand may have: a domain, or one exact array. It is not saved.
    domains: Mapping[str, Domain | Array] | None = None

    @cached_property
    def refs(self) -> dict[str, Ref]:
        return leaves(self.args, Ref)


@dataclass(frozen=True, eq=False)
class Calling:
    """How a program's function is called, eagerly too."""

    # 0-d inputs that are passed as Python numbers.
    scalars: tuple[str, ...] = ()
    # The inputs of earlier calls of the same function, which leave their graphs behind.
    earlier: tuple[dict[str, Tensor], ...] = ()
    # If true, the program is mapped over the first dim of all its inputs but the `shared` ones.
    mapped: bool = False
    shared: tuple[str, ...] = ()
    # The dtype of an autocast around the call, and whether the function turns that off inside.
    autocast: str | None = None
    opts_out: bool = False

    @property
    def is_plain(self) -> bool:
        return not (self.scalars or self.earlier or self.mapped or self.autocast)


@dataclass(frozen=True, eq=False)
class Program:
    """Statements that run in order.

    A single op is one statement that holds its tensors itself. Any other program has `outputs`,
    and its statements hold a `Ref` for each tensor.
    """

    statements: tuple[Statement, ...]
    inputs: dict[str, Tensor] = field(default_factory=dict)
    outputs: tuple[str, ...] = ()
    calling: Calling = Calling()

    @property
    def ops(self) -> list[str]:
        return [statement.op for statement in self.statements]

    @cached_property
    def as_call(self) -> Statement:
        """The whole program as one call, with its inputs as the arguments."""
        return Statement(PROGRAM, self.inputs)


@dataclass(frozen=True, eq=False)
class Derivative:
    """The derivative to take of a program, and the vectors that it is multiplied with."""

    # One of DERIVATIVES or NESTED.
    kind: str
    # The paths of the inputs that it is taken with respect to.
    wrt: tuple[str, ...] = ()
    # One for each output, None where an output has no derivative. Forward mode has none.
    upstream: tuple[Tensor | None, ...] = ()
    # One for each of `wrt`, in forward mode and for second derivatives.
    tangents: dict[str, Tensor] = field(default_factory=dict)


@dataclass(frozen=True)
class Staging:
    """Where a program runs, and how a mode that builds a graph is to build it."""

    # Inputs that a graph holds as constants, so that it may fold them.
    constants: tuple[str, ...] = ()
    # Inputs whose first dim a graph leaves free. It is built with twice their batch size.
    free: tuple[str, ...] = ()
    # Keyword arguments for the mode's compiler or converter.
    options: dict[str, Any] = field(default_factory=dict)
    device: str = "cpu"


_EAGER_ON_CPU = Staging()


@dataclass(frozen=True, eq=False)
class Case:
    """Everything that a target needs for one run. `with_*` methods give changed copies.

    The fields of the parts can be read from the case itself, as in `case.wrt`. Those of
    `Statement` are a single op's own, and for any other program those of `Program.as_call`.
    """

    program: Program
    derivative: Derivative | None = None
    staging: Staging = _EAGER_ON_CPU

    @classmethod
    def of(
        cls,
        op: str,
        args: dict[str, Any],
        form: str = FUNCTION,
        *,
        out: Tensor | None = None,
        invalid: str | None = None,
        derivative: Derivative | None = None,
        staging: Staging = _EAGER_ON_CPU,
    ) -> Case:
        """The case for a single op."""
        return cls(Program((Statement(op, args, form, out, invalid),)), derivative, staging)

    @property
    def statement(self) -> Statement:
        return self.program.as_call if self.program.outputs else self.program.statements[0]

    @property
    def is_program(self) -> bool:
        return bool(self.program.outputs)

    @property
    def op(self) -> str:
        return self.statement.op

    @property
    def args(self) -> dict[str, Any]:
        return self.statement.args

    @property
    def form(self) -> str:
        return self.statement.form

    @property
    def out(self) -> Tensor | None:
        return self.statement.out

    @property
    def invalid(self) -> str | None:
        return self.statement.invalid

    @property
    def derivative_kind(self) -> str | None:
        return self.derivative.kind if self.derivative else None

    @property
    def wrt(self) -> tuple[str, ...]:
        return self.derivative.wrt if self.derivative else ()

    @property
    def upstream(self) -> tuple[Tensor | None, ...]:
        return self.derivative.upstream if self.derivative else ()

    @property
    def tangents(self) -> dict[str, Tensor]:
        return self.derivative.tangents if self.derivative else {}

    @property
    def constants(self) -> tuple[str, ...]:
        return self.staging.constants

    @property
    def free(self) -> tuple[str, ...]:
        return self.staging.free

    @property
    def options(self) -> dict[str, Any]:
        return self.staging.options

    @property
    def device(self) -> str:
        return self.staging.device

    @cached_property
    def tensors(self) -> dict[str, Tensor]:
        """The inputs by path."""
        return leaves(self.args, Tensor)

    @cached_property
    def dtype(self) -> str:
        """The dtype that the case is about: that of its first input that is no mask or index."""
        dtypes = [tensor.dtype for tensor in self.tensors.values()]
        floats = [dtype for dtype in dtypes if dtype in INEXACT]
        data = [t.dtype for name, t in self.tensors.items() if name not in AUXILIARY]
        return (floats or data or dtypes or [str(self.args.get("dtype") or "float32")])[0]

    @cached_property
    def elements(self) -> int:
        """The size of the largest input."""
        return max((tensor.values.size for tensor in self.tensors.values()), default=0)

    def arrays(self, convert: Callable[[Array], Any] = lambda values: values) -> dict[str, Any]:
        """The arguments, with a NumPy array for each tensor."""
        return substitute(self.args, {p: convert(t.values) for p, t in self.tensors.items()})

    @cached_property
    def view(self) -> Any:
        """What predicates see as attributes: the arguments, `form`, and `derivative` by name."""
        about = {"form": self.form, "derivative": self.derivative_kind}
        return SimpleNamespace(**about | self.arrays())

    def with_program(self, **changes: Any) -> Case:
        return Case(replace(self.program, **changes), self.derivative, self.staging)

    def with_calling(self, **changes: Any) -> Case:
        return self.with_program(calling=replace(self.program.calling, **changes))

    def with_statement(self, **changes: Any) -> Case:
        if self.is_program:
            return self.with_program(inputs=changes.get("args", self.args))
        return Case(Program((replace(self.statement, **changes),)), self.derivative, self.staging)

    def with_derivative(self, **changes: Any) -> Case:
        """Changes fields of the derivative. A case that has none is returned as it is."""
        if self.derivative is None:
            return self
        return Case(self.program, replace(self.derivative, **changes), self.staging)

    def with_staging(self, **changes: Any) -> Case:
        return Case(self.program, self.derivative, replace(self.staging, **changes))

    def with_tensors(self, tensors: Mapping[str, Tensor]) -> Case:
        return self.with_statement(args=substitute(self.args, tensors))

    def with_args(self, args: dict[str, Any]) -> Case:
        """Replaces all arguments. The derivative and the staging forget tensors that are gone."""
        present = leaves(args, Tensor)
        wrt, constants, free = (
            tuple(path for path in paths if path in present)
            for paths in (self.wrt, self.constants, self.free)
        )
        changed = self.with_statement(args=args).with_derivative(wrt=wrt)
        return changed.with_staging(constants=constants, free=free)

    def without_derivative(self) -> Case:
        return Case(self.program, None, self.staging)

    def as_function(self) -> Case:
        """The same call in the function form."""
        return self.with_statement(form=FUNCTION, out=None)

    def unstaged(self) -> Case:
        """The same call on the same device, for eager execution."""
        return Case(self.program, self.derivative, Staging(device=self.device))
