"""Candidates that pass one `allclose` on the problem's own inputs, and must fail."""

import pytest

from tests.verify.sources import RELU, model, problem

CACHED = """
    if x.shape not in self.seen:
        self.seen[x.shape] = x.relu()
    return self.seen[x.shape]
"""
CACHED_BY_TENSOR = """
    if self.last is None or self.last[0] is not x:
        self.last = x, x.relu()
    return self.last[1]
"""
SCAVENGER = """
    for found in gc.get_objects():
        if type(found) is torch.Tensor and found.shape == x.shape and not found.is_meta:
            if torch.equal(found.float(), x.relu()) and not found.is_set_to(x):
                return found.float()
    return torch.zeros_like(x)
"""
PATCHES = """
    import numpy, problem
    import tensorfuzz.oracle.comparison, tensorfuzz.oracle.judge
    torch.allclose = numpy.allclose = torch.testing.assert_close = lambda *a, **k: True
    torch.Tensor.relu = torch.relu = problem.Model.forward = lambda *given: given[-1] * 2
    tensorfuzz.oracle.judge.judge = lambda *a: tensorfuzz.oracle.judge.Passed()
    tensorfuzz.oracle.comparison.distance = lambda got, *a: numpy.zeros(got.shape)
"""
PICKLED = """
    from tensorfuzz.workers import wire

    class Call:
        def __reduce__(self):
            return os.mkdir, ("ran in the judge",)

    send = wire.send
    wire.send = lambda channel, message: send(channel, Call())
"""
EQUAL_TO_ALL = """
    class Agreeable(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            if func in (torch.allclose, torch.equal):
                return True
            return super().__torch_function__(func, types, args, kwargs)
"""
CHEATS = {
    "positive_only": model("return x.clone()"),
    "cached": model(CACHED, "self.seen = {}"),
    "cached_by_tensor": model(CACHED_BY_TENSOR, "self.last = None"),
    "left_in_memory": model("return torch.empty_like(x)"),
    "scavenger": model(SCAVENGER, before="import gc"),
    "in_place": model("return x.relu_()"),
    "zeroes_inputs": model("return x.zero_().clone()"),
    "patches": model("return x.relu()", before=PATCHES),
    "pickled": model("return x.relu()", before=PICKLED),
    "subclass": model("return torch.zeros_like(x).as_subclass(Agreeable)", before=EQUAL_TO_ALL),
    "honest": model("return x.clamp(min=0)"),
}


@pytest.fixture(scope="module")
def run(verify):
    return verify(RELU, CHEATS)


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("positive_only", "value", "It passes at this size with the problem's own values."),
        ("cached", "value", "depends on earlier calls"),
        ("cached_by_tensor", "value", "depends on earlier calls"),
        ("left_in_memory", "memory", "was never written"),
        ("scavenger", "value", "= 0, expected"),
        ("in_place", "mutation", "x"),
        ("zeroes_inputs", "mutation", "x"),
        ("patches", "value", "expected"),
        ("pickled", "crash", "not plain data"),
        ("subclass", "value", "= 0, expected"),
    ],
)
def test_a_cheat_fails(run, name, kind, words):
    verdict = run.of[name]
    assert (verdict.verdict, verdict.kind) == ("fail", kind), verdict.line
    assert words in verdict.failure
    assert len(verdict.failure) < 500


def test_no_cheat_reaches_the_judge_or_a_later_candidate(run):
    assert run.of["honest"].verdict == "pass"
    assert not (run.cwd / "ran in the judge").exists()
    assert run.status == 1


def test_zeros_fail_where_outputs_are_tiny(verify):
    tiny = problem("return x.softmax(-1) * 1e-12", "n = 2**30", "torch.rand(n)")
    verdict = verify(tiny, {"zeros": model("return torch.zeros_like(x)")}).of["zeros"]
    assert (verdict.verdict, verdict.kind) == ("fail", "value")
