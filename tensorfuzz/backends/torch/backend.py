from tensorfuzz.backends.backend import Backend, Mode, graph_mode
from tensorfuzz.backends.onnx_session import ONNX_LACKS
from tensorfuzz.model.case import DERIVATIVES

_UNTRACEABLE = (
    r"^(Unsupported|UserError|GuardOnDataDependentSymNode|DataDependentOutputException):"
    # An export's own way to say that it holds only for some batch sizes.
    r"|^AssertionError: Guard failed"
    # Only eager code still takes the deprecated uint8 condition.
    r"|expected predicate to be bool"
    # The layer ops make a module and swap its parameters, which tracers do not offer to follow.
    r"|The stateless API can't be used with Jitted modules|wrap_with_set_grad_enabled is missing"
)
# These dtypes are documented as having only limited support.
_WIDE_UNSIGNED = r"Promotion for uint16, uint32, uint64 types is not supported"
_MODES = {
    # Forward mode has formulas of its own, which backward need not be able to follow.
    "eager": Mode(DERIVATIVES, lacks=_WIDE_UNSIGNED),
    "compile": graph_mode(
        "inductor",
        "reverse",
        patience=180.0,
        constant="as_literal",
        dynamic=True,
        views=True,
        lacks=_UNTRACEABLE,
        bundle=32,
        fills=96,
        cost=30,
    ),
    "export": graph_mode(
        "export_and_load", "reverse", exports=True, dynamic=True, lacks=_UNTRACEABLE
    ),
    "jit": graph_mode(
        "trace_and_load",
        "reverse",
        "second",
        exports=True,
        dynamic=True,
        views=True,
        lacks=_UNTRACEABLE,
    ),
    "onnx": graph_mode(
        "to_onnx",
        patience=60.0,
        exports=True,
        dynamic=True,
        lacks=f"{_UNTRACEABLE}|{ONNX_LACKS}|No ONNX function found",
        requires=("onnx", "onnxruntime", "onnxscript"),
        bundle=8,
        fills=96,
        cost=20,
    ),
}

BACKEND = Backend(
    name="torch",
    module="torch",
    install="pip install torch",
    runtime="tensorfuzz.backends.torch.runtime",
    bindings="tensorfuzz.backends.torch.bindings",
    modes=_MODES,
    strided=True,
    sums_in_half=False,
    forks=True,
    # Not TMPDIR: inductor's precompiled headers lie there, are bounded, and are slow to make.
    scratch=("TORCHINDUCTOR_CACHE_DIR",),
    environment={"TORCHINDUCTOR_COMPILE_THREADS": "1"},
)
