"""What people type works, or is refused with the cause."""

import pytest

from tensorfuzz.campaign.options import Options
from tensorfuzz.corpus.store import Corpus
from tensorfuzz.model.durations import parse_duration
from tensorfuzz.model.errors import UsageError
from tests.cli.harness import command, corpus_in, reported
from tests.corpus.samples import finding

DURATIONS = {
    "90": 90,
    "1h30": 5400,
    "1m30": 90,
    "2min": 120,
    "8H": 28800,
    "1d": 86400,
    "1.5 hours": 5400,
    "1h 30m 5sec": 5405,
    "1:30:00": 5400,
}
OPS = {
    "cumsum": "cumulative_sum",
    "mul": "multiply",
    "torch.mul": "multiply",
    "aten::mul.Tensor": "multiply",
    "torch.ops.aten.neg.default": "negative",
    "tf.reduce_sum": "sum",
    "np.arccos": "acos",
    "F.layer_norm": "layer_norm",
    "LogSoftmax": "log_softmax",
    "cat": "concat",
    "torch.gather": "gather",
    "tf.fill": "full",
}
DTYPES = {
    "FLOAT32": {"float32"},
    "torch.float32": {"float32"},
    "torch.float": {"float32"},
    "torch.half": {"float16"},
    "bf16": {"bfloat16"},
    "fp16": {"float16"},
    "long": {"int64"},
    "floating": {"float16", "bfloat16", "float32", "float64"},
}


@pytest.mark.parametrize("text", DURATIONS)
def test_durations(text):
    assert parse_duration(text) == DURATIONS[text]


@pytest.mark.parametrize("text", ["", "0", "-5", "soon", "5ms", "1 month", "1:30", "1 30", "inf"])
def test_what_is_no_duration(text):
    with pytest.raises(UsageError, match="Write it like"):
        parse_duration(text)


@pytest.mark.parametrize("name", OPS)
def test_a_frameworks_name_selects_its_op(name):
    assert [spec.name for spec in Options(ops=(name,)).chosen_ops()] == [OPS[name]]


@pytest.mark.parametrize("name", DTYPES)
def test_dtypes(name):
    assert set(Options(dtypes=(name,)).chosen_dtypes()) == DTYPES[name]


def test_a_dtype_that_frameworks_disagree_on_is_refused():
    with pytest.raises(UsageError, match="32 bits in PyTorch and 64 in NumPy"):
        Options(dtypes=("float",)).chosen_dtypes()


@pytest.mark.needs("numpy")
def test_every_command_takes_these_names(tmp_path):
    flags = ("--op", "np.arccos", "--dtype", "FP32")
    Corpus(corpus_in(tmp_path)).save(finding("acos"))
    assert finding("acos").id in command("corpus", "list", *flags, cwd=tmp_path).out
    run = ("run", "--target=numpy", "--examples=3", "--corpus=other", "--seed=0")
    (op,) = reported(*run, *flags, cwd=tmp_path).json["ops"]
    assert (op["op"], list(op["by_dtype"])) == ("acos", ["float32"])
