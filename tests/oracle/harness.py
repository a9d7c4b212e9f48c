"""Verdicts on results that a test makes up."""

import numpy as np

from tensorfuzz.backends.promotion import DtypeRules
from tensorfuzz.engine.filling import refit
from tensorfuzz.model.case import Case, Derivative, Tensor
from tensorfuzz.model.outcome import Result, Returned
from tensorfuzz.ops.spec import OpSpec
from tensorfuzz.oracle.expectation import Contract, Expectation
from tensorfuzz.oracle.results import judge_results


def verdict(reference, x, output, derivative=None, *, upstream=None, kind="reverse", **traits):
    """`derivative` takes the tangent in forward mode and second order; else it is the gradient."""
    sums_in_half = traits.pop("sums_in_half", False)
    spec = OpSpec(name="f", reference=lambda x: reference(x), arguments=None, **traits)
    case, output = Case.of("f", {"x": Tensor(x)}), np.asarray(output)
    contract = Contract(spec, DtypeRules(), sums_in_half=sums_in_half)
    expectation, results = Expectation(contract, case), ()
    if derivative is not None:
        upstream = np.ones_like(output) if upstream is None else upstream
        seeds = () if kind == "forward" else (Tensor(upstream),)
        case = refit(
            Case.of("f", case.args, derivative=Derivative(kind, ("x",), seeds)), expectation
        )
        claimed = derivative if kind == "reverse" else derivative(case.tangents["x"].values)
        results = (Result(np.asarray(claimed, x.dtype), x.dtype.name),)
    return judge_results(expectation, case, Returned((Result(output, output.dtype.name),), results))


def grade(result):
    """ "pass", "inconclusive", or a severity and a kind."""
    name = type(result).__name__
    return (
        f"{result.severity} {result.kind}"
        if name == "Mismatch"
        else name.lower().removesuffix("ed")
    )
