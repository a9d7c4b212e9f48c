"""A waiver, or a known entry, excuses its own failure alone."""

import json

import numpy as np
import pytest

import tensorfuzz

SIGNATURE = "(n)->(n)"


def double(x):
    return 2 * x


def findings(check, fn, **options):
    """Each failure in turn, once those before it are waived."""
    found = {}
    for _ in range(6):
        try:
            check(fn, double, SIGNATURE, name="it", waive=dict.fromkeys(found, "known"), **options)
        except tensorfuzz.Failure as failure:
            found[failure.finding.id] = failure.finding.kind
        else:
            return set(found.values())
    raise AssertionError(found)


def scaled_in_place(factor):
    return lambda x: np.multiply(x, factor, out=x)


@pytest.mark.parametrize("corpus", [None, False])
@pytest.mark.parametrize(
    ("fn", "kinds"),
    [
        (scaled_in_place(2), {"mutation"}),
        (scaled_in_place(-7), {"mutation", "value"}),
        (lambda x: 2 * x.astype(np.float64), {"dtype"}),
        (lambda x: 3 * x.astype(np.float64), {"dtype", "value"}),
        (lambda x: 3 * x[None], {"shape", "value"}),
    ],
)
@pytest.mark.sampled(3)
def test_a_waived_failure_hides_no_other(check, fn, kinds, corpus):
    assert findings(check, fn, layouts=False, corpus=corpus) == kinds


@pytest.mark.needs("torch")
def test_a_waived_mutation_hides_no_wrong_backward(check):
    import torch

    class Double(torch.autograd.Function):
        forward = staticmethod(lambda context, x: 2 * x)
        backward = staticmethod(lambda context, upstream: upstream.mul_(-7))

    assert findings(check, Double.apply, target="torch", layouts=False) == {"mutation", "gradient"}


def test_a_known_entry_does_not_stand_for_another_failure(failure, tmp_path):
    options = {"name": "it", "layouts": False, "corpus": tmp_path}
    path = tmp_path / f"{failure(scaled_in_place(2), double, SIGNATURE, **options).finding.id}.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"status": "known", "reason": "meant"})
    )
    assert failure(lambda x: x + 5, double, SIGNATURE, **options).finding.kind == "value"


def test_a_check_that_only_ever_fails_as_waived_has_not_passed(failure):
    def broken(x):
        raise RuntimeError("no")

    waive = {failure(broken, double, SIGNATURE, name="it").finding.id: "later"}
    error = failure(broken, double, SIGNATURE, name="it", waive=waive)
    assert isinstance(error, tensorfuzz.NotChecked)
    assert "No output was compared" in str(error)


def test_a_saved_attribute_must_be_one_that_the_check_draws(failure, check, tmp_path):
    seen, options = set(), {"name": "it", "corpus": tmp_path, "attributes": {"how": ["up", "down"]}}
    found = failure(lambda x, how: x, lambda x, how: 2 * x, SIGNATURE, **options).finding
    path = tmp_path / f"{found.id}.json"
    path.write_text(path.read_text().replace('["how", "up"]', '["how", "theirs"]'))
    assert "theirs" in path.read_text()
    check(lambda x, how: seen.add(how) or 2 * x, lambda x, how: 2 * x, SIGNATURE, **options)
    assert seen == {"up", "down"}
