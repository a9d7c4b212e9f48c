"""Modules, writes in place, and custom ops."""

import numpy as np
import pytest

import tensorfuzz
from tests.support import cli

torch = pytest.importorskip("torch")
from benchmarks.fused_kernels import FUSED  # noqa: E402

nn, randn = torch.nn, torch.randn
KERNELS = {kernel.name: kernel for kernel in FUSED}
PLANTED = {
    "rms_norm_module/no_weight_gradient": "dweight",
    "rms_norm_module/weight_taken_as_one": "output",
    "batch_norm_module/biased_running_variance": "final running_var",
    "add_rms_norm_/residual_not_stored": "final residual",
}


@pytest.mark.parametrize("name", PLANTED)
@pytest.mark.sampled(2)
def test_a_planted_bug_is_named(failure, hasty, name):
    kernel = KERNELS[name]
    assert f"  {PLANTED[name]}[" in str(failure(*kernel.build(), **kernel.options))


@pytest.mark.parametrize(
    "name", ["rms_norm_module/other_names", "add_rms_norm_/fused", "store_keys_/by_rows"]
)
def test_a_correct_kernel_passes(compare, name):
    compare(*KERNELS[name].build(), **KERNELS[name].options)


def test_modules_keep_their_own_state(compare):
    modules = [nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3)) for _ in range(2)]
    before = [{k: x.clone() for k, x in module.state_dict().items()} for module in modules]
    compare(*modules, (randn(5, 4),))
    torch.testing.assert_close([dict(m.state_dict()) for m in modules], before, rtol=0, atol=0)


def test_modules_share_their_parameters_when_layers_are_named(compare):
    modules = [nn.Sequential(nn.Linear(4, 3), nn.Tanh()) for _ in range(2)]
    compare(*modules, (randn(5, 4),), layers=["0"])


def test_parameters_that_cannot_be_matched_are_an_error(compare):
    with pytest.raises(tensorfuzz.UsageError, match=r"the reference's bias \[3\]"):
        compare(nn.Linear(4, 3, bias=False), nn.Linear(4, 3), (randn(5, 4),))


class Doubling(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x * 2

    @staticmethod
    def backward(ctx, g):
        return g.contiguous().mul_(2)


def test_an_undeclared_mutation_says_what_to_pass(compare, failure):
    example, options = (randn(4),), {"corpus": False}
    found = failure(lambda x: x.mul_(2), lambda x: x * 2, example, gradients=False, **options)
    assert 'mutates=["x"]' in str(found)
    assert 'mutates=["x"]' in str(failure(lambda x: x.mul_(2), lambda x: x * 2, example, **options))
    compare(lambda x: x.mul_(2), lambda x: x * 2, example, mutates=[0], **options)
    assert 'mutates=["upstream"]' in str(
        failure(Doubling.apply, lambda x: x * 2, example, **options)
    )
    compare(Doubling.apply, lambda x: x * 2, example, mutates=["upstream"], **options)


def test_a_buffer_stands_for_the_result_of_a_kernel_that_returns_nothing(compare, failure):
    def kernel(x, out, rows=None):
        out[:rows] = x[:rows] * 2

    options, example = (
        {"mutates": ["out"], "gradients": False},
        (randn(4, 3), torch.empty(4, 3).zero_()),
    )
    compare(kernel, lambda x, out: x * 2, example, **options)
    assert failure(lambda x, out: kernel(x, out, 2), lambda x, out: x * 2, example, **options)


def test_check_takes_mutates_too():
    def reference(x, y):
        x += y

    options = {"mutates": ["x"], "target": "torch", "corpus": False, "seed": 0, "max_abs": 9}
    tensorfuzz.check(lambda x, y: x.add_(y), reference, "(n+1),(n+1)->", **options)
    with pytest.raises(tensorfuzz.Failure, match="final x"):
        tensorfuzz.check(lambda x, y: x + y, reference, "(n),(n)->", **options)
    tensorfuzz.check(lambda x: x.neg_(), np.negative, "(2*n)->(2*n)", **options)


def custom_op(name, fake):
    @torch.library.custom_op(f"tensorfuzz_tests::{name}", mutates_args=())
    def double(x: torch.Tensor) -> torch.Tensor:
        return (x * 2).contiguous()

    double.register_fake(fake)
    return double


def test_a_custom_ops_fake_kernel_is_checked(compare, failure):
    options = {"like": (randn(4, 4),), "gradients": False, "layouts": False}
    compare(custom_op("right", lambda x: x.new_empty(x.shape)), lambda x: x + x, **options)
    wrong = custom_op("transposed", lambda x: x.new_empty(x.shape[::-1]))
    assert "test_faketensor" in str(failure(wrong, lambda x: x + x, **options))


KERNEL_FILE = """
import torch, tensorfuzz

def reference(x, options):
    return x * options["weight"] + options["shift"]

{decorator}
def kernel(x, options):
    return x * options["weight"].abs() + options["shift"]

def test_kernel():
    tensorfuzz.compare(kernel, reference, EXAMPLE)
"""
EXAMPLE = '(torch.ones(3, 4), {"weight": torch.ones(4), "shift": 0.5})'


def test_a_finding_has_a_script_that_shows_it(pytester):
    pytester.makepyfile(test_kernel=KERNEL_FILE.format(decorator="").replace("EXAMPLE", EXAMPLE))
    pytester.runpytest_subprocess("--hypothesis-seed=0").assert_outcomes(failed=1)
    entry = next((pytester.path / ".tensorfuzz/corpus").glob("*.json"))
    script = pytester.makepyfile(script=cli("repro", entry.stem, cwd=pytester.path).stdout)
    result = pytester.runpython(script)
    assert (result.ret, result.outlines[0][:4]) == (1, "got ")


def test_an_op_with_such_a_reference_runs_in_a_worker(tmp_path):
    decorator = f"@tensorfuzz.op(reference, {EXAMPLE})"
    more = "\n@tensorfuzz.op(torch.exp, '(n)->(n)', target='torch')\ndef my_exp(x): return x.exp()"
    (tmp_path / "my_ops.py").write_text(KERNEL_FILE.format(decorator=decorator) + more)
    flags = "--load my_ops.py --target torch --op kernel --op my_exp --examples 10 --seed 0"
    result = cli("run", *flags.split(), "--jobs", "1", cwd=tmp_path)
    assert result.returncode == 1, result.stdout + result.stderr
    assert [path.name[:7] for path in tmp_path.rglob("my_exp*.json")] == []
    assert "WRONG value  kernel" in result.stdout
