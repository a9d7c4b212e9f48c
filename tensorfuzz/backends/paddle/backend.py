from functools import partial

from tensorfuzz.backends.backend import NO_CUDA, Backend, Mode, graph_mode
from tensorfuzz.backends.memory import Memory
from tensorfuzz.backends.paddle.spelling import SPELLING
from tensorfuzz.backends.program_traits import ProgramTraits
from tensorfuzz.backends.promotion import DtypeRules

_LACKS = (
    r"should not break graph|The data type of '\w+' in [\w.]+ must be|is not involved in the target"
    r"|Check data type error for op|We only support '\S+' in dynamic graph mode"
    # Both are marked as being only for dynamic mode.
    r"|Value' object has no attribute 'fill_(diagonal_)?'"
    # No kernel for the dtype, where eager code gets by with a view.
    r"|kernel output args \(0\) defs should equal"
)
# A free dim is -1 while an op is traced, which checks of sizes then refuse. An error from a kernel
# is no refusal: that graph has been built.
_FIXED_BATCH = (
    r"^(?!.*pd_kernel).*((?<![\w.])-+1\b|must be (positive|gather than 0|divisible)|non-negative"
    r"|greater or equal than zero|math domain error)"
)
# Every graph leaks threads, so workers are short-lived.
_static = partial(graph_mode, dynamic=True, lifetime=60, lacks=_LACKS, fixed_batch=_FIXED_BATCH)
# The pass that picks kernels raises this on a program that Paddle itself has built.
_static = partial(_static, breaks=r"Only support DenseTensorType")
# Paddle warns that in a static graph `add_` is the same as `add`, and changes nothing in place.
_static = partial(_static, programs=ProgramTraits(writes=False))
_NO_KERNEL = r"kernel (with key .*|`\w+`) is not registered|doesn't have any grad op"
_MODES = {
    "eager": Mode(("reverse", "second"), lacks=_NO_KERNEL),
    "to_static": _static("to_static", "reverse", choices={"full_graph": (False,)}),
    "static": _static("static_program", "reverse", inside="within_graph"),
    "saved": _static("save_and_load", "reverse", exports=True),
    "inference": _static("inference_model", exports=True),
}

BACKEND = Backend(
    name="paddle",
    module="paddle",
    install="pip install paddlepaddle",
    runtime="tensorfuzz.backends.paddle.runtime",
    bindings="tensorfuzz.backends.paddle.bindings",
    spelling=SPELLING,
    modes=_MODES,
    # paddle.sum documents that it widens only these two.
    dtypes=DtypeRules(to_total=lambda dtype: "int64" if dtype in ("bool", "int32") else dtype),
    strided=True,
    memory=Memory(writable=True),
    forks=True,
    environment={"GLOG_minloglevel": "2"},
    cpu_environment=NO_CUDA,
)
