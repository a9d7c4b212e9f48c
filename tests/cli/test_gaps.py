import pytest

from tests.cli.harness import command


@pytest.mark.needs("torch")
def test_gaps_are_the_functions_that_no_binding_names(tmp_path):
    result = command("gaps", "torch", cwd=tmp_path)
    *names, total = result.out.splitlines()
    assert result.status == 0
    assert "torch.sparse_coo_tensor" in names
    assert not {"torch.add", "torch.absolute", "torch.save", "torch.fft.rfft"} & set(names)
    assert total.startswith(f"{len(names)} of ")


@pytest.mark.parametrize(
    ("backend", "missing", "bound"),
    [
        ("numpy", "numpy.interp", "numpy.arccos"),
        pytest.param("mlx", "mlx.core.gather_mm", "mlx.core.add", marks=pytest.mark.needs("mlx")),
    ],
)
def test_gaps_leave_out_what_is_bound_under_any_of_its_names(tmp_path, backend, missing, bound):
    names = command("gaps", backend, cwd=tmp_path).out.splitlines()
    assert missing in names
    assert bound not in names


def test_gaps_of_an_unknown_backend(tmp_path):
    result = command("gaps", "torchh", cwd=tmp_path)
    assert result.status == 2
    assert "torchh" in result.err
