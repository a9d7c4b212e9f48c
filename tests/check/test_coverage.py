"""What a check was asked for is judged, or it says that it was not."""

import hypothesis
import numpy as np
import pytest

import tensorfuzz
from tests.cli.harness import command

SIGNATURE = "(n)->(n)"
FEW = hypothesis.settings(max_examples=3)


def double(x):
    return 2 * x


@pytest.mark.parametrize(
    "signature", ["(b n d)->(b n d)", "(b, n d) -> ( b n d )", "(... d)->(... d)"]
)
def test_spaces_part_dims(failure, signature):
    found = failure(lambda x: 2 * x + (x.ndim > 1), double, signature).finding
    assert found.case.tensors["x"].values.ndim > 1


def test_every_listed_size_dtype_and_attribute_is_judged_however_few_the_draws(check):
    seen = set()

    def fn(x, k):
        seen.update([x.shape[-1], x.dtype.name, f"k={k}"])
        return 2 * x

    sizes, dtypes = [4096, 32000, 128256], ["float16", "float32", "float64"]
    asked = {"dims": {"d": sizes}, "dtypes": dtypes, "attributes": {"k": list(range(9))}}
    check(fn, lambda x, k: 2 * x, "(...,d)->(...,d)", settings=FEW, **asked)
    assert seen == {*sizes, *dtypes, *(f"k={k}" for k in range(9))}


def test_a_size_too_large_to_draw_is_named(check, notes):
    check(double, double, SIGNATURE, dims={"n": [8, 10**8]})
    assert "n=100000000 was not drawn" in notes()


def test_a_run_draws_a_large_listed_size_and_names_one_too_large(tmp_path):
    (tmp_path / "kernels.py").write_text(
        "import tensorfuzz\n\n"
        'SIZES = {"n": [8, 128256, 10**8]}\n'
        '@tensorfuzz.op(lambda x: 2 * x, "(n)->(n)", target="numpy", dims=SIZES)\n'
        "def twice(x):\n    return 2 * x * (x.size < 10**5)\n"
    )
    flags = ("--load=kernels.py", "--op=twice", "--target=numpy", "--examples=100", "--seed=0")
    result = command("run", *flags, cwd=tmp_path)
    assert result.status == 1
    assert "n=100000000 was not drawn" in result.out


def test_a_named_dtype_with_nothing_judged_is_no_pass(check):
    with pytest.raises(tensorfuzz.NotChecked, match="Nothing was judged for bfloat16"):
        check(double, double, SIGNATURE, dtypes=["float32", "float64", "float16", "bfloat16"])


@pytest.mark.parametrize("group", ["floating", "half"])
def test_a_group_leaves_out_what_the_target_lacks_and_says_so(check, notes, group):
    check(double, double, SIGNATURE, dtypes=group)
    assert "Nothing was judged for bfloat16: NumPy has no bfloat16." in notes()


def test_a_named_derivative_that_the_target_lacks_is_no_pass(check):
    with pytest.raises(tensorfuzz.NotChecked, match="No reverse derivatives were checked"):
        check(double, double, SIGNATURE, gradients=["reverse"])


@pytest.mark.needs("torch")
def test_a_named_derivative_that_is_never_drawn_is_no_pass(check):
    with pytest.raises(tensorfuzz.NotChecked, match="Nothing was judged for reverse derivatives"):
        check(lambda x: x > 0, lambda x: x > 0, SIGNATURE, target="torch", gradients=["reverse"])


@pytest.mark.needs("torch")
def test_a_models_parameters_are_said_to_be_unchecked(check, notes):
    import torch

    model = torch.nn.PReLU(init=0.25)
    check(model, lambda x: np.where(x > 0, x, x / 4), SIGNATURE, target="torch")
    assert "not for the model's parameters" in notes()


@pytest.mark.needs("torch")
@pytest.mark.parametrize(
    "reference",
    [
        lambda x: np.sin(x.astype(np.float32)).astype(np.float64),
        lambda x: np.sin(x).astype(np.float32).astype(np.float64),
        lambda x: (np.sin(x.astype(np.float32)) + np.sin(x)) / 2,
    ],
)
def test_a_reference_that_rounds_inside_is_blamed(check, reference):
    import torch

    with pytest.raises(tensorfuzz.BadReference, match="rounds to a narrower dtype"):
        check(torch.sin, reference, SIGNATURE, target="torch")
    check(torch.sin, reference, SIGNATURE, target="torch", gradients=False)


@pytest.mark.needs("torch")
def test_an_op_that_is_meant_to_round_is_not(check):
    import torch

    check(lambda x: torch.floor(x * 4), lambda x: np.floor(x * 4), SIGNATURE, target="torch")


@pytest.mark.needs("torch")
@pytest.mark.parametrize(
    ("fn", "words"),
    [
        (lambda x: float(x.detach().sum()), "a Python float"),
        (lambda x: x.detach().sum().numpy(), "a NumPy array"),
        (lambda x: object(), "a Python object"),
    ],
)
def test_a_result_that_is_no_tensor_is_called_that(failure, fn, words):
    error = failure(fn, lambda x: x.sum(), "(n)->()", target="torch")
    assert f"The output is {words}" in str(error)
    assert "AttributeError" not in str(error)


def test_an_object_from_a_numpy_kernel_is_called_that(failure):
    assert "The output is a Python object" in str(failure(lambda x: object(), double, SIGNATURE))


def test_a_function_may_refuse_a_size_that_nobody_asked_for(check, failure, notes):
    def limited(x):
        assert x.size <= 65536, "one block at most"
        return -x

    check(limited, np.negative, "(n)->(n)")
    assert "n above 65,536: it refuses that size (one block at most" in notes()
    assert failure(limited, np.negative, "(n)->(n)", dims={"n": [70_000]}).finding.kind == "error"
    overrun = failure(lambda x: -x * np.ones(65536, x.dtype)[: x.size], np.negative, "(n)->(n)")
    assert overrun.finding.kind == "error"
