import subprocess
import sys
from dataclasses import replace

import pytest

from tensorfuzz.backends.registry import expand_target
from tensorfuzz.engine.findings import make_finding
from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.finding import Mismatch, Passed
from tensorfuzz.report.repro import repro_script
from tests.modes import planted
from tests.modes.planted import harness_for, product, verdicts
from tests.support import COMPILER, PYTHONS, lacking, on

MODES = [on(name) for name in planted.ALL_MODES]


@pytest.mark.parametrize(
    ("backend", "modes"),
    [
        ("torch", "eager compile export jit onnx openvino"),
        ("tensorflow", "eager function xla session frozen savedmodel onnx litert openvino"),
        ("jax", "eager jit"),
        ("mlx", "eager compile"),
        ("paddle", "eager to_static static saved inference"),
        ("oneflow", "eager graph"),
    ],
)
def test_a_star_names_all_of_a_backends_modes(backend, modes):
    assert {target.mode for target in expand_target(f"{backend}:*")} >= set(modes.split())


def variants(mode):
    """Everything that can be special about a graph in this mode."""
    found = [{}, {"constants": ("y",)}, *({"derivative": d} for d in mode.derivatives)]
    found += [{"free": ("x",)}] * mode.dynamic
    return found + [
        {"options": {name: values[0]}, "constants": ("y",)} for name, values in mode.choices.items()
    ]


@pytest.mark.parametrize("name", MODES)
def test_a_right_op_passes_and_its_values_share_a_graph(job, name):
    harness = harness_for(job, name)
    structures = variants(harness.mode)
    cases = [product(seed, **fields) for fields in structures for seed in range(3)]
    assert verdicts(harness, cases) == [Passed()] * len(cases)
    assert harness.graphs_built == (1 if harness.mode.bundle > 1 else len(structures))


@pytest.mark.parametrize("backend", [on(backend) for backend in planted.IN_GRAPH])
@pytest.mark.sampled(2)
def test_an_op_that_is_wrong_only_in_a_graph_is_caught_and_its_script_shows_it(
    job, backend, tmp_path
):
    scripts = []
    if backend == "torch" and COMPILER is None:
        lacking("it needs a C++ compiler")
    for name in planted.graph_modes(backend):
        harness = harness_for(job, name, planted.wrong_in_graph(name))
        case = product(free=("x",) * harness.mode.dynamic, constants=("y",))
        trial = harness.generator.prepare(case)
        (mismatch,) = harness.run([trial])
        assert isinstance(mismatch, Mismatch), name
        assert (mismatch.kind, mismatch.severity) == ("value", "wrong"), name
        finding = make_finding(harness, trial, mismatch)
        assert finding.notes == ("Eager is right on this input.",)
        assert {"constant operand"} <= set(finding.trigger)
        script = repro_script(finding, harness.backend, [harness.generator.source(trial)])
        assert "import tensorfuzz" not in script
        assert "from tensorfuzz" not in script
        scripts.append(tmp_path / f"repro_{harness.target.mode}.py")
        scripts[-1].write_text(script)
    # One interpreter runs them all, since importing a framework takes seconds.
    driver = (
        "import runpy, sys\nfor path in sys.argv[1:]:\n    try:\n"
        "        runpy.run_path(path, run_name='__main__')\n"
        "    except SystemExit as end:\n        print('status', end.code)"
    )
    command = [PYTHONS.get(backend, sys.executable), "-c", driver, *scripts]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout.count("status 1") == done.stdout.count("got ") == len(scripts), done.stderr


@pytest.mark.parametrize(
    ("name", "cut"),
    [
        on("torch:export", "x.detach()"),
        on("tensorflow:xla", "tf.stop_gradient(x)"),
        on("paddle:static", "x.detach()"),
        on("oneflow:graph", "(2 * x.detach() - x)"),
    ],
)
def test_a_gradient_that_is_wrong_only_in_a_graph_is_caught(job, name, cut):
    in_graph = planted.IN_GRAPH[name.partition(":")[0]]
    harness = harness_for(job, name, f"(x + ({cut} if {in_graph} else x)) * 0.5 * y")
    trial = harness.generator.prepare(product(derivative="reverse"))
    assert harness.run([trial])[0].kind == "gradient"
    assert harness.eager_verdict(trial) == Passed()


@pytest.mark.parametrize(
    ("name", "expression"),
    [
        on("tensorflow:function", "x * y * (2 if x.shape[0] is None else 1)"),
        on("paddle:saved", "x * y * (2 if x.shape[0] == -1 else 1)"),
    ],
)
def test_a_free_batch_dim_is_unknown_while_the_graph_is_built(job, name, expression):
    fixed, free = verdicts(harness_for(job, name, expression), [product(), product(free=("x",))])
    assert fixed == Passed()
    assert free.kind == "value"


@pytest.mark.needs("tensorflow")
def test_the_number_of_outputs_is_checked(job):
    expression = f"[x * y] * (2 + {planted.IN_GRAPH['tensorflow']})"
    single = harness_for(job, "tensorflow:session", expression)
    spec = replace(single.spec, reference=lambda x, y: (x * y, x * y))
    harness = Harness(spec, single.generator.binding, single.backend, single.target, single.runner)
    assert verdicts(harness, [product()])[0].summary == "There are 3 outputs, expected 2."


@pytest.mark.needs("paddle")
@pytest.mark.parametrize("expression", ["x * y * 2 - x * y", "paddle.column_stack([x * y])"])
def test_a_static_program_differentiates_reused_inputs_and_unknown_sides(job, expression):
    harness = harness_for(job, "paddle:static", f"({expression}).reshape([-1])")
    assert verdicts(harness, [product(shape=(3,), derivative="reverse")]) == [Passed()]
