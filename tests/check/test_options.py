"""What a user can say about a function, each shown by a pass and by a failure."""

import ctypes

import hypothesis.extra.numpy as hnp
import numpy as np
import pytest
from hypothesis import strategies as st

import tensorfuzz
from tensorfuzz import Input
from tensorfuzz.strategies import Dim

SAME = "(...,d)->(...,d)"


def double(x):
    return 2 * x


def test_a_failure_is_small_and_names_what_it_needs(failure):
    def drops_tail(x):
        return np.where(np.arange(x.shape[-1]) < 32, 2 * x, 0)

    raised = failure(drops_tail, double, SAME)
    finding = raised.finding
    assert isinstance(raised, AssertionError)
    assert (finding.kind, finding.severity) == ("value", "wrong")
    assert finding.case.tensors["x"].shape == (33,)
    assert "output[32] = 0, expected 2" in str(raised)
    assert "Needs a length of 33" in str(raised)
    assert len(str(raised).splitlines()) < 10


@pytest.mark.parametrize(
    ("kind", "fn"),
    [
        ("shape", lambda x: np.squeeze(2 * x)),
        ("dtype", lambda x: 2 * x.astype(float)),
        ("mutation", lambda x: np.multiply(x, 2, out=x if x.flags.writeable else None)),
        ("error", lambda x: 2 * x.reshape(-1, x.shape[-1]).reshape(x.shape) + 0 * x.max()),
        ("value", lambda x: 2 * x.ravel("K").reshape(x.shape)),
    ],
)
def test_what_is_checked_by_default(failure, kind, fn):
    assert failure(fn, double, SAME).finding.kind == kind


def test_an_exception_keeps_its_traceback(failure):
    raised = failure(lambda x: x[5], double, "(d)->(d)")
    assert isinstance(raised.__cause__, IndexError)


def test_several_outputs(check, failure):
    def reference(x):
        return x.max(-1), x.argmax(-1), x > 0

    signature = "(...,d)->(...),(...),(...,d)"
    check(reference, reference, signature)
    raised = failure(lambda x: (x.max(-1), x.argmin(-1), x > 0), reference, signature)
    assert "output1" in str(raised)
    assert "2 outputs, expected 3" in str(failure(lambda x: reference(x)[:2], reference, signature))


def test_indices_and_masks(check, failure):
    def lookup(table, ids, keep):
        return table[ids] * keep

    inputs = {"ids": Input(below="v"), 2: Input(dtype="bool")}
    check(lookup, lookup, "(v),(n),(n)->(n)", inputs=inputs)
    narrow = failure(
        lambda t, i, k: lookup(t, i % 16, k), lookup, "(v),(n),(n)->(n)", inputs=inputs
    )
    assert narrow.finding.case.tensors["ids"].values.max() >= 16


@pytest.mark.parametrize(
    ("domain", "holds"),
    [
        ("positive", lambda x: x > 0),
        ("probability", lambda x: (x > 0) & (x < 1)),
        ("distribution", lambda x: np.abs(x.sum(-1, dtype=float) - 1) < 1e-2),
        (tensorfuzz.strategies.Domain(min=2, max=3), lambda x: (x >= 2) & (x <= 3)),
    ],
)
def test_domains(check, failure, domain, holds):
    def picky(x):
        assert holds(x).all()
        return 2 * x

    check(picky, double, SAME, inputs={"x": domain}, dtypes=["float32", "float16"])
    assert failure(picky, double, SAME).finding.kind == "error"


def test_dims_hold_while_shrinking(failure):
    seen = set()

    def wrong_from_20(x):
        seen.add(x.shape[-1])
        return 2 * x + (x.shape[-1] >= 20)

    raised = failure(wrong_from_20, double, SAME, dims={"d": Dim(multiple_of=8, max=128)})
    assert raised.finding.case.tensors["x"].shape == (24,)
    assert seen <= set(range(8, 129, 8))


def test_attributes(check, failure):
    def scaled(x, *, factor, negate):
        return x * (-factor if negate else factor)

    attributes = {"factor": st.floats(0.5, 2), "negate": [False, True]}
    check(scaled, scaled, SAME, attributes=attributes)
    raised = failure(lambda x, factor, negate: x * factor, scaled, SAME, attributes=attributes)
    assert "negate=True" in raised.finding.trigger


@pytest.mark.parametrize(
    "strategy",
    [
        hnp.arrays(float, st.integers(1, 4), elements=st.sampled_from([3.0, 7.0])),
        lambda shape, dtype: st.sampled_from([3, 7]).map(lambda n: np.full(shape, n, dtype)),
    ],
)
def test_a_strategy_of_ones_own(failure, strategy):
    def wrong_at_seven(x, y):
        assert np.isin(x, [3, 7]).all()
        return np.where(x == 7, x, x + y)

    raised = failure(wrong_at_seven, lambda x, y: x + y, "(d),(d)->(d)", inputs={"x": strategy})
    assert raised.finding.kind == "value"


@pytest.mark.nightly
def test_accuracy_in_ulps(check, failure):
    def off_by(ulps):
        return lambda x: x * np.float32(2 + 2 * ulps * 2.0**-23)

    check(off_by(6), double, SAME)
    assert failure(off_by(6), double, SAME, ulps=2).finding.kind == "value"
    assert failure(off_by(1), double, SAME, ulps=0).finding.kind == "value"
    assert failure(off_by(900), double, SAME).finding.kind == "value"
    check(off_by(900), double, SAME, ulps=1000)


def test_returns_and_layouts(check):
    def dense_only(x):
        assert x.flags.c_contiguous
        return 2 * x.astype(np.float32)

    check(dense_only, double, SAME, dtypes="float16", returns="float32", layouts=False)


def test_edge_inputs_fail_only_on_request(check, failure):
    def clean(x):
        return np.where(np.isnan(x), 0, 2 * x)

    check(clean, double, SAME, max_abs=None)
    assert failure(clean, double, SAME, max_abs=None, fail_on="edge").finding.severity == "edge"


def test_a_segfault_in_a_worker_is_shrunk(failure):
    def segfaults(x):
        if x.shape[-1] > 8:
            ctypes.string_at(0)
        return 2 * x

    raised = failure(segfaults, double, SAME, isolate=True)
    assert (raised.finding.kind, raised.finding.case.elements) == ("crash", 9)
    assert "SIGSEGV" in str(raised)


def test_judging_too_little_is_no_pass(check):
    def undefined(x):
        return np.sqrt(-1 - x * x)

    with pytest.raises(tensorfuzz.NotChecked, match="the reference is not finite"):
        check(undefined, undefined, SAME)


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (lambda x: x.nonsense, "raised AttributeError"),
        (lambda x: x.sum(-1), "does not fit"),
        (lambda x: (x, x), "does not fit"),
        (lambda x: x.astype(np.float32), "returned float32"),
    ],
)
def test_a_faulty_reference_gets_the_blame(check, reference, message):
    with pytest.raises(tensorfuzz.BadReference, match=f"The reference is at fault.*{message}"):
        check(double, reference, SAME)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"signature": "(d)"}, "is not a signature"),
        ({"signature": "(d),(d)->(d)"}, "does not take the 2 inputs"),
        ({"dtypes": ["flaot32"]}, "Did you mean float32"),
        ({"target": "troch"}, "Did you mean torch"),
        ({"target": "numpy@cuda:0"}, "no device 'cuda:0'"),
        ({"inputs": {"y": "positive"}}, "Unknown input 'y'"),
        ({"inputs": {"x": "postive"}}, "Did you mean positive"),
        ({"inputs": {"x": Input(below="n")}}, "Unknown dim 'n'"),
        ({"dims": {"e": 2}}, "Unknown dim 'e'"),
        ({"max_abs": 0}, "must be above 0"),
        ({"fail_on": "warn"}, "Unknown severity"),
        ({"waive": {"some-id": ""}}, "needs a reason"),
    ],
)
def test_mistakes_are_named(check, options, message):
    with pytest.raises(tensorfuzz.UsageError, match=message):
        check(double, double, **{"signature": SAME} | options)
