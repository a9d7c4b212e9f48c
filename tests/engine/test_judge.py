"""Each kind of outcome has one verdict under each policy, and nothing has to run for it."""

import numpy as np
import pytest

from tensorfuzz.backends.promotion import DtypeRules
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Mismatch
from tensorfuzz.model.outcome import Died, Raised, Result, Returned
from tensorfuzz.model.policy import BUILT_IN, USER
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.oracle.expectation import Contract, Expectation
from tensorfuzz.oracle.judge import Circumstances, judge

X = np.array([1, 2], "float32")
CASE = Case.of("negative", {"x": Tensor(X)})
EXPECTED = Expectation(Contract(catalogue()["negative"], DtypeRules()), CASE)
RIGHT, WRONG = (Returned((Result(values, "float32"),)) for values in (-X, X))
REFUSED, TYPO = Raised("ValueError", "out of range"), Raised("NameError", "no such name")
KILLED = Died("crash", "was killed by SIGSEGV")


def name(verdict):
    if isinstance(verdict, Mismatch):
        return f"{verdict.severity} {verdict.kind}"
    return type(verdict).__name__


@pytest.mark.parametrize(
    ("outcome", "circumstances", "built_in", "user"),
    [
        (RIGHT, {}, "Passed", "Passed"),
        (WRONG, {}, "wrong value", "wrong value"),
        (WRONG, {"scalar_out_of_range": True}, "wrong value", "wrong value"),
        (KILLED, {"gap": "no float32"}, "crash crash", "crash crash"),
        (REFUSED, {}, "wrong error", "wrong error"),
        (REFUSED, {"gap": "no float32"}, "Unsupported", "wrong error"),
        (REFUSED, {"missing_kernel": True}, "Unsupported", "wrong error"),
        (REFUSED, {"scalar_out_of_range": True}, "Passed", "wrong error"),
        (TYPO, {"scalar_out_of_range": True}, "wrong error", "wrong error"),
        (Raised("TypeError", "no such dtype", declined=True), {}, "Unsupported", "Unsupported"),
    ],
)
def test_a_valid_call(outcome, circumstances, built_in, user):
    known = Circumstances(**circumstances)
    verdicts = [judge(CASE, outcome, policy, EXPECTED, known) for policy in (BUILT_IN, USER)]
    assert list(map(name, verdicts)) == [built_in, user]


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [(REFUSED, "Passed"), (TYPO, "wrong error"), (RIGHT, "wrong error"), (KILLED, "crash crash")],
)
def test_an_invalid_call_must_be_refused(outcome, expected):
    invalid = CASE.with_statement(invalid="a bad axis")
    assert name(judge(invalid, outcome, BUILT_IN, None)) == expected


def test_a_built_in_ops_misshapen_outputs_are_one_failure():
    case = Case.of("unstack", {"x": Tensor(X), "axis": 0})
    expected = Expectation(Contract(catalogue()["unstack"], DtypeRules()), case)
    outcome = Returned(tuple(Result(value[None], "float32") for value in X))
    assert [failure.kind for failure in judge(case, outcome, BUILT_IN, expected).failures] == [
        "shape"
    ]
