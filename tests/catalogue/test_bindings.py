"""A broken binding must not pass as "unsupported"."""

import json
from dataclasses import replace

import pytest

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.index import BUILT_IN
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.filling import tame_filler
from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.finding import Mismatch, Passed, Unsupported
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tests.catalogue.record_support import table_path
from tests.support import on

LEAST = {"torch": 240, "paddle": 200, "jax": 200, "tensorflow": 170, "oneflow": 150, "mlx": 250}


def test_the_catalogue_is_bound_widely():
    assert len(catalogue()) >= 260
    for backend in map(get_backend, BUILT_IN):
        assert backend.ops.keys() <= catalogue().keys()
        assert len(backend.ops) >= LEAST.get(backend.name, 100)


def simplest_verdicts(harness, dtype, form="function"):
    plans = [replace(harness.generator.simplest(dtype), form=form)]
    if harness.spec.elementwise and "y" in plans[0].args:
        # Some forms take only a Python scalar there.
        plans.append(replace(plans[0], args=plans[0].args | {"y": 2}))
    trials = (
        harness.generator.fill(tame_filler(plan), number) for plan in plans for number in range(8)
    )
    return (harness.run([trial])[0] for trial in trials if trial is not None)


@pytest.mark.parametrize("backend", [on(name) for name in BUILT_IN])
def test_every_bound_op_is_judged_in_every_form(job, backend):
    table = json.loads(table_path(backend).read_text())["ops"]
    assert table.keys() == get_backend(backend).ops.keys(), "run tests.catalogue.record_support"
    unjudged = []
    for op, dtypes in table.items():
        harness = job.harness(op, Target(backend))
        for form in harness.generator.binding.forms:
            verdicts = (v for d in dtypes.split() for v in simplest_verdicts(harness, d, form))
            if not any(isinstance(v, Passed) or getattr(v, "evidence", None) for v in verdicts):
                unjudged.append((op, form))
    assert unjudged == []


def test_a_version_with_other_conventions_is_not_judged(job):
    backend, target = replace(get_backend("numpy"), oldest=(99, 1)), Target("numpy")
    harness = Harness(catalogue()["exp"], backend.ops["exp"], backend, target, job.worker(target))
    verdict = next(simplest_verdicts(harness, "float32"))
    assert verdict == Unsupported("the catalogue needs numpy 99.1 or later")


@pytest.mark.needs("torch")
def test_a_refusal_of_a_dtype_on_record_is_a_finding(job):
    backend, target = get_backend("torch"), Target("torch")
    broken = bind("torch.no_such_function(x)")

    def verdict(backend):
        harness = Harness(catalogue()["exp"], broken, backend, target, job.worker(target))
        return next(simplest_verdicts(harness, "float32"))

    assert isinstance(verdict(backend), Mismatch)
    without_table = Backend(name="torch", module="torch", install="", runtime="", bindings={})
    assert isinstance(verdict(without_table), Unsupported)
