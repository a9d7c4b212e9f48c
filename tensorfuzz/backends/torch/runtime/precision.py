"""Turning off the reduced precision that PyTorch allows its products on a GPU.

PyTorch has two sets of switches for TF32: `allow_tf32` and `set_float32_matmul_precision`, and
since 2.9 a tree of `fp32_precision` settings. Reading an old switch raises while the two disagree,
so both are set, and both are restored.
"""

import contextlib
import warnings
from collections.abc import Iterator

import torch

_HALF_SWITCHES = (
    "allow_fp16_reduced_precision_reduction",
    "allow_bf16_reduced_precision_reduction",
    "allow_fp16_accumulation",
)
# The settings in the tree that the old switches write to.
_TF32_SETTINGS = (("cuda", "matmul"), ("mkldnn", "matmul"), ("cuda", "conv"), ("cuda", "rnn"))


def _own_precision(backend: str, op: str) -> str:
    """A setting's own value, which is "none" if it inherits. PyTorch only tells the result."""
    get, put = torch._C._get_fp32_precision_getter, torch._C._set_fp32_precision_setter
    if backend == "generic":
        return str(get(backend, op))
    parent = ("generic" if op == "all" else backend, "all")
    before, seen = _own_precision(*parent), set()
    for precision in ("ieee", "tf32"):
        put(*parent, precision)
        seen.add(get(backend, op))
    put(*parent, before)
    return str(seen.pop()) if len(seen) == 1 else "none"


@contextlib.contextmanager
def _ieee_settings() -> Iterator[None]:
    """Sets the tree's settings to "ieee", and afterwards undoes that and any later change."""
    if not hasattr(torch._C, "_get_fp32_precision_getter"):
        yield
        return
    get, put = torch._C._get_fp32_precision_getter, torch._C._set_fp32_precision_setter
    before = [(setting, _own_precision(*setting), get(*setting)) for setting in _TF32_SETTINGS]
    for setting in _TF32_SETTINGS:
        put(*setting, "ieee")
    try:
        yield
    finally:
        for setting, own, effective in before:
            put(*setting, own)
            # cuDNN's settings start as "inherit, or else tf32", which no setter accepts.
            if get(*setting) != effective:
                put(*setting, effective)


def _cudnn_allowed_tf32() -> bool:
    """The old switch, under `_ieee_settings`: reading it then raises only if it is on."""
    try:
        return bool(torch._C._get_cudnn_allow_tf32())
    except RuntimeError:
        return True


@contextlib.contextmanager
def full_precision() -> Iterator[None]:
    """Within this, float32 products do not use TF32, and half products sum in float32."""
    with contextlib.ExitStack() as undo:
        undo.enter_context(_ieee_settings())
        # Some versions warn once that the old switches are deprecated.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            undo.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            undo.callback(torch._C._set_cudnn_allow_tf32, _cudnn_allowed_tf32())
            torch.set_float32_matmul_precision("highest")
            torch._C._set_cudnn_allow_tf32(False)
        # That switch makes cuDNN's settings inherit, and their parent may say "tf32".
        undo.enter_context(_ieee_settings())
        for name in _HALF_SWITCHES:
            if getattr(torch.backends.cuda.matmul, name, False):
                undo.callback(setattr, torch.backends.cuda.matmul, name, True)
                setattr(torch.backends.cuda.matmul, name, False)
        yield
