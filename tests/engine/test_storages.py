"""Inputs that view one storage share memory in the target, and writes are laid to the right one."""

import numpy as np
import pytest

from tensorfuzz.corpus.tensors import encode
from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Passed
from tensorfuzz.workers import bundles, runner
from tensorfuzz_strategies.layouts import View
from tests.modes.planted import harness_for
from tests.support import on

strided = pytest.mark.parametrize("backend", [on("numpy"), on("torch")])


def windows(*starts):
    storage = np.arange(1, 11, dtype="float32")
    return [Tensor.viewing(View(storage, (0,), ((at, at + 3, 1),), (3,))) for at in starts]


def outcome(job, backend, expression, x, y):
    harness = harness_for(job, backend, expression)
    return harness.execute([harness.generator.prepare(Case.of("multiply", {"x": x, "y": y}))])[0]


@pytest.mark.parametrize("backend", [on("numpy"), on("torch"), on("jax"), on("mlx")])
def test_overlapping_views_are_judged_by_their_values(job, backend):
    harness, (x, y) = harness_for(job, backend), windows(1, 2)
    assert (x.values.tolist(), y.values.tolist()) == ([2, 3, 4], [3, 4, 5])
    trial = harness.generator.prepare(Case.of("multiply", {"x": x, "y": y}))
    assert isinstance(harness.run([trial])[0], Passed)


@strided
@pytest.mark.parametrize(
    ("start", "seen", "mutated"), [(2, [0, 0, 5], (0, 1)), (5, [6, 7, 8], (0,))]
)
def test_a_write_shows_in_the_views_that_overlap_it(job, backend, start, seen, mutated):
    returned = outcome(job, backend, "(x.__imul__(0), y)[1]", *windows(1, start))
    assert returned.outputs[0].values.tolist() == seen
    assert (returned.mutated, returned.strayed) == (mutated, ())


@strided
def test_tensors_with_one_array_of_values_share_nothing(job, backend):
    x = Tensor(np.ones(3, "float32"))
    assert outcome(job, backend, "x.__imul__(0)", x, x).mutated == (0,)


@pytest.mark.needs("torch")
def test_a_write_outside_every_view_has_strayed(job):
    returned = outcome(job, "torch", "x.as_strided((1,), (1,), 9).zero_()", *windows(1, 2))
    assert returned.strayed == (0, 1)


def test_calls_in_a_bundle_keep_their_own_storages():
    x, y = windows(1, 2)
    call = runner.encode(Case.of("multiply", {"x": x, "y": y}), "def op(x, y): ...", True)
    assert bundles.merge([call, call], [1, 1])["aliases"] == [(1, 0), (3, 2)]


def test_an_entry_refuses_what_it_would_lose():
    with pytest.raises(ValueError, match="no layout names"):
        encode(windows(1)[0], {})
