"""Notes that name a device hold there, and nowhere else."""

from types import SimpleNamespace

import pytest

from tensorfuzz.backends.binding import FallsBack
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.harness import Harness
from tensorfuzz.extending import Accepts, Convention, Lacks, Limit, NoGradient, Undefined
from tensorfuzz.model.arguments import BAD_INDEX
from tensorfuzz.model.finding import Passed, Unsupported
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tests.stateful.support import trial_on


def verdicts(harness, *devices):
    return harness.run([trial_on(harness, device) for device in devices])


def idle_harness(op, target):
    """For a target that is not here, and on which nothing is run."""
    target = Target.parse(target)
    backend = get_backend(target.backend)
    absent = SimpleNamespace(version="9.9", devices=["cpu", target.device], default_dtypes={})
    return Harness(catalogue()[op], backend.ops[op], backend, target, absent)


@pytest.mark.parametrize(("name", "held"), [("cuda", [0, 1, 1]), ("cuda:1", [0, 0, 1])])
def test_a_note_names_a_kind_of_device_or_one_device(simulated, name, held):
    harness = simulated("negative", "-x", Lacks("no", lambda a: True, device=name), device="any")
    expected = [Unsupported("no") if holds else Passed() for holds in held]
    assert verdicts(harness, "cpu", "cuda:0", "cuda:1") == expected


def test_a_convention_and_a_limit_excuse_only_their_device(simulated):
    doubles = Convention("it doubles", lambda original, x: 2 * original(x=x), device="cuda:0")
    harness = simulated(
        "negative", "-x - x", doubles, Limit("rough", device="cuda:1"), device="any"
    )
    cpu, first, second = verdicts(harness, "cpu", "cuda:0", "cuda:1")
    assert (cpu.severity, first, second.severity) == ("wrong", Passed(), "imprecise")


@pytest.mark.parametrize("device", ["any", "cuda:0"])
def test_calls_that_a_note_rules_out_are_not_made_on_its_device(simulated, device):
    undefined = Undefined("no result", lambda a: True, device="cuda")
    assert trial_on(simulated("take", "x", undefined, device=device), "cuda:0") is None
    constant = simulated("take", "x", NoGradient("none", device="cuda"), device=device)
    assert trial_on(constant, "cuda:0", derivative="reverse").case.derivative is None


def test_on_any_device_only_the_cpu_must_refuse_what_the_gpu_accepts(simulated):
    harness = simulated("take", "x", Accepts("zeros", BAD_INDEX, device="cuda"), device="any")
    assert trial_on(harness, "cuda:0", BAD_INDEX) is None
    assert "should refuse" in harness.run([trial_on(harness, "cpu", BAD_INDEX)])[0].summary


def test_a_fallback_to_the_cpu_is_no_pass_and_its_values_are_judged(simulated):
    def verdict(expression, *notes):
        return verdicts(simulated("negative", expression, notes=notes), "cuda:0")[0]

    soft = FallsBack("it ran on the CPU", device="cuda")
    assert verdict("moved(-x, 'cpu')", soft) == Unsupported("it ran on the CPU")
    assert verdict("moved(x, 'cpu')", soft).kind == "value"
    assert verdict("moved(-x, 'cuda:1')", soft).symptom == "wrong device"
    assert verdict("moved(-x, 'cpu')").symptom == "wrong device"


def test_a_bare_name_means_the_current_device(simulated):
    assert verdicts(simulated("negative", "-x", device="cuda"), "cuda") == [Passed()]
    (failure,) = verdicts(simulated("negative", "moved(-x, 'cuda:0')", device="cuda"), "cuda")
    assert failure.symptom == "wrong device"


@pytest.mark.parametrize("op", ["take", "gather_nd", "index_put", "scatter_nd", "embedding"])
def test_tensorflow_must_refuse_a_bad_index_only_on_the_cpu(op):
    assert BAD_INDEX in idle_harness(op, "tensorflow").spec.invalid
    assert BAD_INDEX not in idle_harness(op, "tensorflow@gpu:0").spec.invalid


@pytest.mark.parametrize(
    ("op", "device", "call", "reason"),
    [
        ("gru", "cuda", {"training": False, "derivative": "reverse"}, "cuDNN has no backward"),
        ("gru", "cuda", {"training": True, "derivative": "reverse"}, None),
        ("gru", "cuda", {"training": False}, None),
        ("gru", "cpu", {"training": False, "derivative": "reverse"}, None),
        ("astype", "mps:0", {"dtype": "float64"}, "MPS has no float64"),
        ("astype", "mps:0", {"dtype": "float16"}, None),
        ("astype", "cuda", {"dtype": "float64"}, None),
    ],
)
def test_what_pytorch_lacks_on_a_device(op, device, call, reason):
    harness = idle_harness(op, f"torch@{device}")
    gap = harness.support.known_gap(trial_on(harness, device, **call).case)
    assert gap.reason.startswith(reason) if reason else gap is None


def test_mps_gets_no_float64_tensor_even_in_a_list():
    harness = idle_harness("concat", "torch@mps")
    gaps = [
        harness.support.known_gap(harness.generator.plainest(d)) for d in ("float32", "float64")
    ]
    assert gaps == [None, Unsupported("MPS has no float64")]
