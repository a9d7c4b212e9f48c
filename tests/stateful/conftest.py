from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest

from tensorfuzz.backends.binding import bind
from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.workers.process import WorkerProcess
from tests.stateful.simulated.simulated_backend import BACKEND


@pytest.fixture
def simulated(monkeypatch):
    """Gives a harness for an op, written as an expression, on a simulated GPU in a worker."""
    folder = Path(__file__).with_name("simulated")
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=":")

    def harness(op, expression, *notes, device="cuda:0", **traits):
        backend, target = replace(BACKEND, **traits), Target(BACKEND.name, device=device)
        worker = stack.enter_context(closing(WorkerProcess(backend, target)))
        return Harness(catalogue()[op], bind(expression, *notes), backend, target, worker)

    with ExitStack() as stack:
        yield harness
