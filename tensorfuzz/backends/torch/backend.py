from typing import Any

from tensorfuzz.backends.backend import NO_CUDA, Backend, Mode, graph_mode
from tensorfuzz.backends.binding import Lacks
from tensorfuzz.backends.memory import Memory
from tensorfuzz.backends.onnx_session import ONNX_LACKS
from tensorfuzz.backends.openvino_session import OPENVINO_LACKS, OPENVINO_LACKS_DTYPES
from tensorfuzz.backends.program_traits import ONNX_STAGES, OPENVINO_STAGES, ProgramTraits, Stage
from tensorfuzz.backends.torch.spelling import SPELLING
from tensorfuzz.model.case import DERIVATIVES, NESTED

_UNTRACEABLE = (
    r"^(Unsupported|UserError|GuardOnDataDependentSymNode|DataDependentOutputException):"
    # Tracing has no quantized tensors, and cannot know the size of some results.
    r"|^(UnsupportedFakeTensor|UnsupportedOperator|DynamicOutputShape)Exception:"
    # An export's own way to say that it holds only for some batch sizes.
    r"|^AssertionError: Guard failed"
    # cond and while_loop document that a body must keep its tensors' metadata, and alias none.
    r"|strides of the two branches' output doesn't match|carried_inputs to have same metadata"
    r"|Higher order ops do not support aliasing"
    # while_loop has no rule for vmap, in eager code either, where a Python loop stands in for it.
    r"|call_function while_loop.*TransformType\.Vmap"
    # Writes through unfold and as_strided, which functionalization refuses on purpose.
    r"|this is banned as the behavior|this behavior is banned in compile"
    # Only eager code still takes the deprecated uint8 condition.
    r"|expected predicate to be bool"
    # The layer ops make a module and swap its parameters, which tracers do not offer to follow.
    r"|The stateless API can't be used with Jitted modules|wrap_with_set_grad_enabled is missing"
)
# These dtypes are documented as having only limited support.
_WIDE_UNSIGNED = r"Promotion for uint16, uint32, uint64 types is not supported"
_BEYOND_OPENVINO = (
    # Its frontend has a table of the dtypes that it takes.
    r"KeyError: '?torch\.\w+"
    # It checks that a variance's correction is 0 or 1, and that a determinant's matrix is 3 x 3.
    r"|Unexpected value of correction|/requires_3x3"
)
_INDUCTOR = ProgramTraits(
    options=({"freezing": True}, {"dynamic": True}, {"dynamic": "auto"}),
    freezing="freezing",
    recompiles={"dynamic": "auto"},
    stages=(
        Stage("dynamo", {"up_to": "eager"}, is_enough=True),
        Stage("AOTAutograd", {"up_to": "aot_eager"}, is_enough=True),
        Stage("remove_noop_ops", {"without": "remove_noop_ops"}),
        Stage("reinplace_inplaceable_ops", {"without": "reinplace_inplaceable_ops"}),
        Stage("constant_fold_uniform_value", {"without": "constant_fold_uniform_value"}),
        Stage("a pattern rewrite", {"pattern_matcher": False}),
        Stage("vector code", {"cpp.simdlen": 1}),
        Stage("inductor's lowering or scheduling"),
    ),
)
_VIEWS = """getitem narrow permute_dims swapaxes moveaxis matrix_transpose expand_dims squeeze
broadcast_to unflatten diagonal sliding_window_view split chunk array_split unstack as_strided
view_dtype atleast_1d atleast_2d atleast_3d broadcast_arrays view view_as_real view_as_complex"""
# Each may return its operand, or a view of it, where there is nothing to compute. The results of
# unravel_index are views of one new tensor.
_OPEN = """real imag conj einsum meshgrid diff dropout fftshift ifftshift unravel_index
life_cycle adagrad adam adamw rmsprop sgd batch_norm_layer dropout2d"""
_MEMORY = Memory(
    writable=True,
    source="PyTorch documentation, Tensor Views",
    views=frozenset(_VIEWS.split()),
    views_if_contiguous=frozenset({"reshape", "flatten", "contiguous"}),
    views_if_same_dtype=frozenset({"astype", "positive"}),
    open=frozenset(_OPEN.split()),
)
_MODES = {
    # Forward mode has formulas of its own, which backward need not be able to follow.
    "eager": Mode(DERIVATIVES, lacks=_WIDE_UNSIGNED, programs=ProgramTraits(nested=NESTED)),
    "compile": graph_mode(
        "inductor",
        "reverse",
        patience=180.0,
        constant="as_literal",
        dynamic=True,
        views=True,
        lacks=_UNTRACEABLE,
        bundle=32,
        bundle_scope="shared_graph",
        fills=96,
        cost=30,
        programs=_INDUCTOR,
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
        lacks=f"{_UNTRACEABLE}|{ONNX_LACKS}|No ONNX function found|not implemented for other type",
        requires=("onnx", "onnxruntime", "onnxscript"),
        bundle=8,
        fills=96,
        cost=20,
        programs=ProgramTraits(stages=ONNX_STAGES),
    ),
    "openvino": graph_mode(
        "to_openvino",
        exports=True,
        dynamic=True,
        lacks=f"{_UNTRACEABLE}|{OPENVINO_LACKS}|{_BEYOND_OPENVINO}",
        lacks_dtypes=OPENVINO_LACKS_DTYPES,
        requires=("openvino",),
        extra="openvino",
        importer="import_openvino",
        programs=ProgramTraits(stages=OPENVINO_STAGES),
    ),
}


def _has_doubles(a: Any) -> bool:
    """True if a tensor or the argument `dtype` is float64 or complex128."""
    tensors = [x for one in vars(a).values() for x in (one if isinstance(one, list) else [one])]
    return any(str(getattr(x, "dtype", "")) in ("float64", "complex128") for x in (a, *tensors))


_NO_DOUBLES = Lacks(
    "MPS has no float64",
    _has_doubles,
    device="mps",
    source="PyTorch documentation, MPS backend, Double-precision types",
)

BACKEND = Backend(
    name="torch",
    module="torch",
    install="pip install torch",
    runtime="tensorfuzz.backends.torch.runtime",
    bindings="tensorfuzz.backends.torch.bindings",
    spelling=SPELLING,
    modes=_MODES,
    strided=True,
    guarded=True,
    memory=_MEMORY,
    vmap="torch.vmap({function})({arguments})",
    no_autocast="torch.autocast({device!r}, enabled=False)",
    sums_in_half=False,
    forks=True,
    # Not TMPDIR: inductor's precompiled headers lie there, are bounded, and are slow to make.
    scratch=("TORCHINDUCTOR_CACHE_DIR",),
    environment={"TORCHINDUCTOR_COMPILE_THREADS": "1"},
    cpu_environment=NO_CUDA,
    notes=(_NO_DOUBLES,),
)
