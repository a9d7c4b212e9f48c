"""What must hold on every version of a framework. `tox -e oldest-frameworks` runs the oldest."""

import configparser
import re

import hypothesis
import numpy as np
import pytest
import tomllib

import tensorfuzz
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.engine.masks import Mask
from tensorfuzz.engine.search import Search
from tensorfuzz.engine.triage import Triage
from tensorfuzz.model.target import Target
from tests.modes.planted import graph_modes
from tests.support import ROOT, on

FRAMEWORKS = ("torch", "tensorflow", "jax", "paddle", "mlx")
TARGETS = ["array_api", *FRAMEWORKS, *(mode for name in FRAMEWORKS for mode in graph_modes(name))]


@pytest.mark.parametrize("backend", [on(name) for name in FRAMEWORKS])
def test_check_passes_a_right_kernel_and_fails_a_wrong_one(backend):
    __import__(get_backend(backend).module)
    options = {"target": backend, "seed": 0, "corpus": False, "max_abs": 10}
    options |= {"dtypes": ["float32", "float64"], "settings": hypothesis.settings(max_examples=6)}
    tensorfuzz.check(lambda x: x * x, np.square, "(n)->(n)", gradients=["reverse"], **options)
    with pytest.raises(tensorfuzz.Failure, match="WRONG value"):
        tensorfuzz.check(lambda x: x * x + 1, np.square, "(n)->(n)", **options)


@pytest.mark.parametrize("target", [on(name) for name in TARGETS])
def test_a_run_judges_a_plain_op(job, target):
    harness = job.harness("subtract", Target.parse(target))
    # Paddle writes outside a strided out=, which is on file.
    known = Corpus(ROOT / "corpus").find("subtract-f9292c").finding
    masks = [Mask.of(known)] if known.target.backend == harness.backend.name else []
    done = Search(
        harness, harness.generator.choices(["float32"]), Triage(harness, ["float32"], masks)
    )
    done.run(seed=1, draws=3)
    assert done.tally.cases
    assert [found.mismatch.summary for found in done.findings if found.fails("wrong")] == []


def test_every_minimum_is_a_version_that_is_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = (one for extra in project["optional-dependencies"].values() for one in extra)
    tox = configparser.ConfigParser(interpolation=None)
    tox.read(ROOT / "tox.ini")
    pins = (tox["testenv:oldest"]["deps"] + tox["testenv:oldest-frameworks"]["deps"]).replace(
        "-cpu", ""
    )
    for requirement in {*project["dependencies"], *extras} - {"mpmath", "pytest-xdist"}:
        name, version = requirement.partition(";")[0].split(">=")
        assert re.search(rf"(?m)^{re.escape(name)}=={version}(\.0)*$", pins), requirement
