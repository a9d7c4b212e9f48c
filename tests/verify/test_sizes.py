"""Problems are scaled down, to sizes that are valid and that show faults."""

import re

import pytest

from tests.verify.sources import SOFTMAX, model, problem

FIRST_BLOCK = (
    "return x.sub(x.amax(-1, True)).exp() / x[:, :1024].sub(x.amax(-1, True)).exp().sum(-1, True)"
)
NO_TAIL = """
    y, whole = x.softmax(-1), x.shape[-1] // 8 * 8
    y[:, whole:] = 0
    return y
"""


def test_sizes_have_tails_and_pass_a_block(verify):
    run = verify(
        SOFTMAX,
        {
            "first_block": model(FIRST_BLOCK),
            "no_tail": model(NO_TAIL),
            "overflows": model("return x.exp() / x.exp().sum(-1, True)"),
        },
    )
    assert {verdict.kind for verdict in run.of.values()} == {"value"}
    assert "It passes at other sizes" in run.of["first_block"].failure
    assert "It passes at other sizes" in run.of["no_tail"].failure
    assert "values in the hundreds" in run.of["overflows"].failure


@pytest.fixture
def sizes(tmp_path):
    from tensorfuzz.verifying.problem import Problem
    from tensorfuzz.verifying.scaling import Scaler

    def scaled(source):
        (path := tmp_path / "problem.py").write_text(
            f"import torch\nfrom torch import nn\n{source}"
        )
        return [size.measure for size in Scaler(Problem(path)).sizes()]

    return scaled


@pytest.mark.needs("torch")
def test_groups_and_windows_stay_valid(sizes):
    init = "self.net = nn.Sequential(nn.Conv2d(3, c, k), nn.GroupNorm(g, c), nn.MaxPool2d(4))"
    constants = "c, g, k = 2**20, 2**10, 11\nh = w = 2**12\nbatch = 512"
    tensor = "torch.rand(batch, 3, h, w, device='cuda')"
    found = sizes(problem("return self.net(x)", constants, tensor, init, "c, g, k"))
    assert len(found) >= 4
    for measure in found:
        channels, groups, side = map(int, re.findall(r"\d+", measure.arguments))
        assert (side, channels % groups) == (11, 0)
        assert channels >= 4 * groups
        assert measure.inputs[0][-1] >= 18
        assert measure.largest <= 2**20


@pytest.mark.needs("torch")
def test_sizes_written_into_the_calls_are_scaled_too(sizes):
    source = model("return self.linear(x)", "self.linear = nn.Linear(n, m)", "n, m", "Model")
    source += "def get_inputs():\n    return [torch.randn(100000, 300000).cuda()]\n"
    source += "def get_init_inputs():\n    return [300000, 200000]\n"
    found = sizes(source)
    assert max(measure.largest for measure in found) <= 2**17
    assert any(measure.inputs[0][1] > 1024 and measure.inputs[0][1] % 2 for measure in found)


@pytest.mark.needs("torch")
def test_a_constant_that_the_model_reads_stays(sizes):
    source = problem(
        "return x.view(-1, width).sum(1)", "rows, width = 2**30, 96", "torch.rand(rows, width)"
    )
    assert {measure.inputs[0][1] for measure in sizes(source)} == {96}


def test_the_structure_of_inputs_is_kept(verify):
    tensors = "torch.rand(n, n).triu(), torch.randint(0, n, (n,))"
    given = problem("return x[i].log1p()", "n = 8", tensors, inputs="x, i")
    run = verify(given, {"upper": model("return x.triu()[i].log1p()", inputs="x, i")})
    assert run.status == 0, run.out
    assert "got milder values" in run.out


def test_a_candidate_may_promise_only_the_given_shape(verify):
    given = problem("return x.sum(1)", "rows, width = 64, 96", "torch.rand(rows, width)")
    candidates = {
        "fixed": model("return x.view(64, 96).sum(1)"),
        "wrong": model("return x.view(64, 96).abs().sum(1)"),
    }
    assert verify(given, candidates).of["fixed"].kind == "error"
    run = verify(given, candidates, "--given-shape")
    assert list(run.of["fixed"].calls) == ["ModelNew()(x float32[64,96])"]
    assert (run.of["fixed"].verdict, run.of["wrong"].verdict) == ("pass", "fail")


def test_a_given_shape_that_cannot_be_held_is_no_pass(verify):
    given = problem("return x.sum(1)", "rows, width = 4, 2**40", "torch.rand(rows, width)")
    run = verify(given, {"right": model("return x.sum(1)")}, "--given-shape")
    assert (run.status, run.of["right"].verdict) == (2, "inconclusive")
    assert "does not fit in memory" in run.out


def test_a_candidates_constants_follow_those_that_the_model_reads(verify):
    settings = "class Settings:\n    width = 2**40\nsettings = Settings()"
    forward = "return x.sum() / Settings.width"
    given = problem(forward, settings, "torch.rand(settings.width)")
    assert verify(given, {"same": model(forward, before=settings)}).status == 0
