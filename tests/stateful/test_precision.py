"""PyTorch's switches for reduced precision, which a build without CUDA has too."""

import json
import subprocess
import sys

import pytest

from tests.support import ROOT

SETTINGS = [
    "pass",
    "matmul.allow_tf32 = True",
    "cudnn.allow_tf32 = False",
    "torch.set_float32_matmul_precision('high')",
    "torch.set_float32_matmul_precision('medium')",
    "matmul.fp32_precision = 'tf32'",
    "cudnn.conv.fp32_precision = 'ieee'",
    "cudnn.fp32_precision = 'tf32'",
    "torch.backends.fp32_precision = 'tf32'",
    "torch.backends.fp32_precision = 'ieee'",
    "matmul.allow_tf32 = True; matmul.fp32_precision = 'ieee'",
    "matmul.allow_fp16_accumulation = True",
    "matmul.allow_bf16_reduced_precision_reduction = (False, False)",
]
FULL_PRECISION = {
    "torch.get_float32_matmul_precision()": "highest",
    "matmul.allow_tf32": False,
    "cudnn.allow_tf32": False,
    "matmul.fp32_precision": "ieee",
    "cudnn.conv.fp32_precision": "ieee",
    "cudnn.rnn.fp32_precision": "ieee",
    "matmul.allow_fp16_reduced_precision_reduction": False,
    "matmul.allow_bf16_reduced_precision_reduction": False,
    "matmul.allow_fp16_accumulation": False,
}
OTHERS = [
    "torch.backends.fp32_precision",
    "cudnn.fp32_precision",
    "torch.backends.mkldnn.fp32_precision",
    "torch.backends.mkldnn.matmul.fp32_precision",
    "matmul.allow_bf16_reduced_precision_reduction_split_k",
]
# Some states cannot be returned to, so each setting gets a fork of its own.
_SCRIPT = """
import contextlib, json, os, sys
import torch
from tensorfuzz.backends.torch.runtime.placement import device_scope

matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
settings, switches = json.loads(sys.argv[1])

def read():
    values = dict.fromkeys(switches, "it raises")
    for switch in switches:
        with contextlib.suppress(RuntimeError):
            values[switch] = eval(switch)
    return values

def inherited():
    before, torch.backends.fp32_precision = torch.backends.fp32_precision, "tf32"
    value, torch.backends.fp32_precision = matmul.fp32_precision, before
    return {"inherited": value}

for setting in settings:
    if not os.fork():
        exec(setting)
        before = read() | inherited()
        with contextlib.suppress(ZeroDivisionError), device_scope("cuda", [None]):
            during = read()
            1 / 0
        print(json.dumps([before, during, read() | inherited()]), flush=True)
        os._exit(0)
    os.wait()
"""


@pytest.mark.needs("torch")
def test_reduced_precision_is_off_during_a_call_and_as_it_was_afterwards():
    argument = json.dumps([SETTINGS, [*FULL_PRECISION, *OTHERS]])
    command = [sys.executable, "-c", _SCRIPT, argument]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    states = list(map(json.loads, ran.stdout.splitlines()))
    assert len(states) == len(SETTINGS), ran.stderr
    for setting, (before, during, after) in zip(SETTINGS, states):
        assert {switch: during[switch] for switch in FULL_PRECISION} == FULL_PRECISION, setting
        assert after == before, setting
