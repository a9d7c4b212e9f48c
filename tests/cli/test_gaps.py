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


def test_gaps_of_an_unknown_backend(tmp_path):
    result = command("gaps", "torchh", cwd=tmp_path)
    assert result.status == 2
    assert "torchh" in result.err
