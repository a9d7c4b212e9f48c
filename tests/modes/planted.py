"""Products whose code knows whether it is being traced, and so can be wrong only in a graph."""

import numpy as np

from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.search import Search
from tensorfuzz.model.case import Case, Derivative, Staging, Tensor
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.workers.graphs import in_mode

IN_GRAPH = {
    "torch": "(torch.compiler.is_compiling() or torch.jit.is_tracing())",
    "tensorflow": "(not tf.executing_eagerly())",
    "jax": "isinstance(x, jax.core.Tracer)",
    # It has no flag for this, but an array that is being compiled has no values.
    "mlx": (
        "(lambda d: exec('try: x.tolist()\\nexcept ValueError: no = 1', d) or 'no' in d)({'x': x})"
    ),
    "paddle": "(sot.psdb.in_sot() or not paddle.in_dynamic_mode())",
    "oneflow": "(x.is_lazy or x.is_global)",
}


def graph_modes(backend):
    return [
        f"{backend}:{name}" for name, mode in get_backend(backend).modes.items() if mode.function
    ]


ALL_MODES = [name for backend in IN_GRAPH for name in graph_modes(backend)]


def harness_for(job, name, expression="x * y", op="multiply", settings=None):
    target = Target.parse(name)
    backend = get_backend(target.backend)
    runner = in_mode(job.worker(Target(target.backend)), backend, target.mode, settings)
    return Harness(catalogue()[op], bind(expression), backend, target, runner)


def wrong_in_graph(name):
    return f"x * y * (2 if {IN_GRAPH[name.partition(':')[0]]} else 1)"


def tensor(*shape, seed=0, dtype="float32"):
    return Tensor(np.random.default_rng([seed, *shape]).uniform(1, 2, shape).astype(dtype))


def product(seed=0, shape=(2, 3), derivative=None, **staging):
    """`y` is the same for every seed, so that it can be a constant."""
    if derivative:
        upstream = () if derivative == "forward" else (tensor(*shape, seed=seed + 50),)
        tangents = {} if derivative == "reverse" else {"x": tensor(*shape, seed=seed + 90)}
        derivative = Derivative(derivative, ("x",), upstream, tangents)
    args = {"x": tensor(*shape, seed=seed), "y": tensor(shape[-1], seed=7)}
    return Case.of("multiply", args, derivative=derivative, staging=Staging(**staging))


def verdicts(harness, cases):
    return harness.run([harness.generator.revise(case) for case in cases])


def search(harness, draws=1, dtypes=("float32",), seed=1):
    done = Search(harness, harness.generator.choices(dtypes))
    done.run(seed, draws)
    return done
