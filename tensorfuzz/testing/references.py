"""The two kinds of reference that a user can give, as an op spec needs them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tensorfuzz.model.case import Case
from tensorfuzz.model.errors import OracleError
from tensorfuzz.model.user_code import as_outputs
from tensorfuzz.oracle.expectation import Contract, Expectation
from tensorfuzz.oracle.native.function import FrameworkFunction
from tensorfuzz_strategies.numerics import Array, widen


def may_want_tensors(error: OracleError) -> bool:
    """Whether this is how a reference for tensors fails on NumPy arrays."""
    is_refusal = isinstance(error.__cause__, TypeError | AttributeError)
    return is_refusal or "ndarray" in str(error) or "it is given float64" in str(error)


class ArrayReference:
    """In NumPy. It takes the tensors `names`, and leaves results in those of `finals`."""

    # The signature must list its outputs.
    is_declared = True
    rounds_steps = False

    def __init__(self, function: Callable[..., Any], names: Sequence[str]) -> None:
        self._function, self._names = function, names
        self.finals: tuple[str, ...] = ()
        self.returns = True

    def _call(self, args: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        # Copies, since a reference is free to work in place.
        tensors = {name: args.pop(name).copy() for name in self._names}
        return self._function(*tensors.values(), **args), tensors

    def evaluate(self, /, **args: Any) -> tuple[Any, ...]:
        result, tensors = self._call(args)
        return (*(as_outputs(result) if self.returns else ()), *map(tensors.get, self.finals))

    def run(self, case: Case) -> None:
        with np.errstate(all="ignore"):
            self.evaluate(**case.arrays(widen))

    def find_finals(self, case: Case, mutates: Sequence[str]) -> None:
        """Sees which of these inputs the reference writes to."""
        given = case.arrays(widen)
        try:
            with np.errstate(all="ignore"):
                result, after = self._call(dict(given))
        except Exception as error:
            raise OracleError(f"raised {type(error).__name__}: {error}", case) from error
        changed = [n for n in self._names if not np.array_equal(after[n], given[n], True)]
        self.returns = result is not None
        self.finals = tuple(
            n for n in self._names if n in mutates and (n in changed or not self.returns)
        )

    def check_dtypes(self, case: Case, outputs: Sequence[Array]) -> None:
        for output in outputs:
            if output.dtype.kind not in "biu" and output.dtype not in (np.float64, np.complex128):
                problem = f"returned {output.dtype}; it is given float64 and must keep to that"
                raise OracleError(problem, case)

    def spec_fields(self) -> dict[str, Any]:
        return {"reference": self.evaluate}

    def caveats(self) -> list[str]:
        return []


class TensorReference:
    """In a framework. If it `may_refuse` a case, since nobody has said what it takes, that case
    is counted and skipped."""

    is_declared = False

    def __init__(
        self, function: FrameworkFunction, finals: Sequence[str], may_refuse: bool
    ) -> None:
        self._function, self.finals, self._may_refuse = function, tuple(finals), may_refuse
        # Where its steps cannot be seen, any of them may have been rounded.
        self.rounds_steps = function.recorder is None
        self._refusals: Counter[str] = Counter()

    def run(self, case: Case) -> None:
        self._function.run(case)

    def _expect(self, contract: Contract, case: Case) -> Expectation | None:
        try:
            return self._function.expect(contract, case)
        except OracleError as error:
            if not self._may_refuse:
                raise
            self._refusals[str(error).partition("\n")[0][:160]] += 1
            return None

    def check_dtypes(self, case: Case, outputs: Sequence[Array]) -> None:
        """Its own are the contract."""

    def spec_fields(self) -> dict[str, Any]:
        is_opaque = self._function.recorder is None
        return {
            "reference": self._function.function,
            "expect": self._expect,
            "may_be_opaque": is_opaque,
        }

    def caveats(self) -> list[str]:
        if not self._refusals:
            return []
        cause = self._refusals.most_common(1)[0][0]
        return [f"{self._refusals.total():,} cases were skipped, as the reference {cause}"]
