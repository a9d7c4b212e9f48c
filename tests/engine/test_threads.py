"""A worker runs large calls on several threads."""

import numpy as np
import pytest

from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Mismatch, Passed
from tests.modes.planted import harness_for

# Each thread's part loses its first element.
WRONG_IN_PARALLEL = "(x * y).index_fill(0, torch.arange(1, torch.get_num_threads()), 0)"


@pytest.mark.needs("torch")
def test_a_fault_that_needs_threads_shows_on_large_inputs_alone(job):
    harness = harness_for(job, "torch", WRONG_IN_PARALLEL)
    ones = [Tensor(np.ones(size, "float32")) for size in (1024, 1023)]
    trials = [harness.generator.prepare(Case.of("multiply", {"x": x, "y": x})) for x in ones]
    assert list(map(type, harness.run(trials))) == [Mismatch, Passed]
