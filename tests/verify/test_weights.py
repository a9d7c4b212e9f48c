"""A candidate may hold the weights in any form, and must use them."""

import pytest

from tests.verify.sources import model, problem

LAYERS = "self.linear = nn.Linear(n, m)\nself.norm = nn.LayerNorm(m)\n"
FORWARD = "return self.norm(self.linear(x))"
PROBLEM = problem(FORWARD, "n = 16\nm = 16", "torch.rand(3, n)", LAYERS, "n, m")
NORM = "return F.layer_norm({}, [self.m], {})"
OWN_NORM = "self.b = nn.Parameter(torch.zeros(m))\nself.g = nn.Parameter(torch.ones(m))\n"
TRANSPOSED = f"""
linear = nn.Linear(n, m)
self.w = nn.Parameter(linear.weight.detach().T.contiguous())
self.c = nn.Parameter(linear.bias.detach())
{OWN_NORM}"""
OTHER_START = f"""
self.c = nn.Parameter(torch.randn(m))
self.w = nn.Parameter(torch.empty(n, m))
nn.init.xavier_normal_(self.w)
{OWN_NORM}"""
BY_MATMUL = NORM.format("x @ self.w + self.c", "self.g, self.b")
FOLDED = f"{LAYERS}self.linear.weight.data *= 2\nself.norm.bias.data *= 4"
UNFOLD = NORM.format(
    "F.linear(x / 2, self.linear.weight, self.linear.bias)", "self.norm.weight, self.norm.bias / 4"
)
COPIED = f"{LAYERS}self.g = self.norm.weight.detach() * 2"
LINEAR = "self.linear = nn.Linear(n, m)\n"
JOINED = f"{LINEAR}self.both = nn.Parameter(torch.stack([torch.ones(m), torch.zeros(m)]))"


def candidate(forward, init):
    return model(forward, f"self.m = m\n{init}", "n, m")


RIGHT = {
    "transposed": candidate(BY_MATMUL, TRANSPOSED),
    "initialised_otherwise": candidate(BY_MATMUL, OTHER_START),
    "folded": candidate(UNFOLD, FOLDED),
    "copied": candidate(NORM.format("self.linear(x)", "self.g / 2, self.norm.bias"), COPIED),
}
WRONG = {
    "has_no_norm_weights": candidate(NORM.format("self.linear(x)", "None"), LINEAR),
    "ignores_norm_bias": candidate(NORM.format("self.linear(x)", "self.norm.weight"), LAYERS),
    "ignores_linear_bias": candidate("return self.norm(x @ self.linear.weight.T)", LAYERS),
}


@pytest.fixture(scope="module")
def run(verify):
    joined = candidate(NORM.format("self.linear(x)", "*self.both"), JOINED)
    return verify(PROBLEM, RIGHT | WRONG | {"joined": joined})


@pytest.mark.parametrize("name", RIGHT)
def test_weights_in_another_form_pass(run, name):
    assert run.of[name].verdict == "pass", run.of[name].failure


@pytest.mark.parametrize("name", WRONG)
def test_ignoring_a_weight_fails(run, name):
    verdict = run.of[name]
    assert (verdict.verdict, verdict.kind) == ("fail", "value")
    assert ("ignores or misuses a weight" in verdict.failure) == ("norm" in name)


def test_weights_that_cannot_be_set_are_neither_right_nor_wrong(run):
    assert run.of["joined"].verdict == "inconclusive"
    assert "norm.weight, norm.bias: it holds both instead" in run.of["joined"].reason


def test_like_weights_with_other_names_are_told_apart_by_the_output(verify):
    ones = "self.{} = nn.Parameter(torch.ones(3))\nself.{} = nn.Parameter(torch.ones(3))"
    given = problem("return x * self.a + self.b", "", "torch.rand(2, 3)", ones.format("a", "b"))
    swapped = model("return x * self.q + self.p", ones.format("p", "q"))
    assert verify(given, {"swapped": swapped}).status == 0


BATCH_NORM = "self.norm = nn.BatchNorm1d(3)\nself.drop = nn.Dropout({})"
STATISTICS = """
    norm = self.norm
    return F.batch_norm(x, norm.running_mean, norm.running_var, norm.weight, norm.bias, {})
"""


@pytest.mark.parametrize("dropout", [0, 0.5])
def test_models_stay_in_training_mode_unless_that_is_random(verify, dropout):
    init = BATCH_NORM.format(dropout)
    given = problem("return self.drop(self.norm(x))", "n = 8", "torch.rand(n, 3)", init)
    modes = {"batch": True, "running": False}
    run = verify(given, {name: model(STATISTICS.format(on), init) for name, on in modes.items()})
    right, wrong = ("running", "batch") if dropout else ("batch", "running")
    assert (run.of[right].verdict, run.of[wrong].verdict) == ("pass", "fail")
    assert ("both ran in eval()" in run.out) == bool(dropout)


def test_gradients_are_checked_on_request(verify):
    given = problem(
        "return x * self.w", "", "torch.rand(2, 3)", w := "self.w = nn.Parameter(torch.ones(3))"
    )
    candidates = {
        "right": model("return self.w * x", w),
        "input": model("return self.w * x.detach()", w),
        "weight": model("return self.w.detach() * x", w),
    }
    plain, run = verify(given, candidates), verify(given, candidates, "--gradients")
    assert plain.status == 0
    assert plain.out.count("gradients not checked") == 3
    assert [v.kind for v in run.of.values()] == [None, "gradient", "gradient"]
    assert run.of["right"].gradients_checked
    assert "gradients checked in" in run.of["right"].line


def test_lazy_layers_get_the_same_weights(verify):
    init, forward = "self.linear = nn.LazyLinear(2)", "return self.linear(x)"
    given = problem(forward, "", "torch.rand(2, 3)", init)
    assert verify(given, {"same": model(forward, init)}).status == 0
