from functools import partial

from tensorfuzz.backends.backend import NO_CUDA, Backend, Mode, graph_mode
from tensorfuzz.backends.binding import FallsBack
from tensorfuzz.backends.onnx_session import ONNX_LACKS
from tensorfuzz.backends.openvino_session import OPENVINO_LACKS, OPENVINO_LACKS_DTYPES
from tensorfuzz.backends.program_traits import ONNX_STAGES, OPENVINO_STAGES, ProgramTraits, Stage
from tensorfuzz.backends.promotion import DtypeRules
from tensorfuzz.backends.tensorflow.spelling import SPELLING
from tensorfuzz.model.case import NESTED, USUAL_DERIVATIVES

_UNTRACEABLE = (
    # Code that needs the values of a tensor cannot be traced.
    r"^OperatorNotAllowedInGraphError:|'SymbolicTensor' object has no attribute 'numpy'"
    r"|No gradient defined for operation"
    # Some ops say that they need a length which the tracer knows.
    r"|Cannot infer argument `num`|dimensions of the input array need to be known"
    r"|^TypeError: int\(\) argument must be [^\n]*not 'NoneType'"
    # A graph takes an op's dtype from its first operand, so a Python scalar there has its own.
    r"|Input '\w' of '\w+' Op has type \w+ that does not match type "
    r"(float32|int32|int64) of argument"
    r"|Value passed to parameter '\w' has DataType int32 not in list"
)
_NO_KERNEL = (
    r"Could not find device for node|not supported on CPU|Current CPU implementation"
    r"|gradient registry has no entry for|is not in the list of allowed values|' not in: "
)
_BEYOND_XLA = r"^UnimplementedError:|Detected unsupported operations"
_BEYOND_LITERT = (
    r"is neither a custom op nor a flex op|failed to legalize operation"
    # A kernel's own words for a dtype or a rank that it lacks. "Node" may follow with no space.
    r"|(?i:\b(not|n't) (yet |currently )?support(ed)?(\b|Node)|\bunsupported\b|\bonly supports?\b)"
    r"|(?i:\bonly [^\n]{0,80}(is|are) (currently )?supported)"
    r"|type (!=|==) kTfLite|op operand #\d+ must be [^\n]*, but got"
    # Some kernels refuse a dtype with no words of their own.
    r"|^RuntimeError: Node number \d+ \(\w+\) failed to prepare\.$"
    # Its FFT takes no other length.
    r"|IsPowerOfTwo\(fft_length"
)
_LITERT_STAGES = (
    Stage("XNNPACK", {"xnnpack": False}),
    Stage("the converter or a built-in kernel"),
)
# A free dim is None while an op is traced.
_FIXED_BATCH = r"\bNone(Type)?\b|partially known|unknown (Tensor)?[Ss]hape|fully defined"
_dynamic = partial(graph_mode, dynamic=True, fixed_batch=_FIXED_BATCH)
_NESTING = ProgramTraits(nested=NESTED)
_MODES = {
    # Forward mode traces a function for each op that it meets, which takes a while.
    "eager": Mode(
        USUAL_DERIVATIVES, patience=5.0, plain_patience=1.5, lacks=_NO_KERNEL, programs=_NESTING
    ),
    "function": _dynamic("function_twice", *USUAL_DERIVATIVES, lacks=_UNTRACEABLE),
    "xla": _dynamic(
        "xla",
        *USUAL_DERIVATIVES,
        inside="within_graph",
        lacks=f"{_UNTRACEABLE}|{_BEYOND_XLA}",
        fills=128,
        # XLA's documentation, Known issues: no shape may depend on a value.
        programs=ProgramTraits(nested=NESTED, lacks="must be a compile-time constant"),
    ),
    "session": _dynamic(
        "v1_session",
        "reverse",
        "second",
        cpu_only=True,
        inside="within_graph",
        lacks=_UNTRACEABLE,
        # In a v1 graph, == and != compare identities.
        programs=ProgramTraits(no_operators=("equal", "not_equal")),
    ),
    "frozen": _dynamic(
        "freeze",
        "reverse",
        constant="as_variable",
        inside="within_graph",
        exports=True,
        lacks=_UNTRACEABLE,
    ),
    "savedmodel": _dynamic(
        "saved_model",
        "reverse",
        constant="as_variable",
        exports=True,
        lacks=_UNTRACEABLE,
    ),
    "onnx": _dynamic(
        "to_onnx",
        exports=True,
        choices={"opset": (13, 17, 18), "fold_constants": (False,), "large_model": (True,)},
        lacks=f"{_UNTRACEABLE}|{ONNX_LACKS}",
        requires=("onnx", "onnxruntime", "tf2onnx"),
        programs=ProgramTraits(stages=ONNX_STAGES),
    ),
    "litert": _dynamic(
        "to_litert",
        exports=True,
        choices={"xnnpack": (False,)},
        lacks=f"{_UNTRACEABLE}|{_BEYOND_LITERT}",
        lacks_dtypes=("bfloat16",),
        requires=("ai_edge_litert",),
        extra="litert",
        programs=ProgramTraits(options=({"xnnpack": False},), stages=_LITERT_STAGES),
    ),
    "openvino": _dynamic(
        "to_openvino",
        exports=True,
        lacks=f"{_UNTRACEABLE}|{OPENVINO_LACKS}",
        lacks_dtypes=OPENVINO_LACKS_DTYPES,
        requires=("openvino",),
        extra="openvino",
        importer="import_openvino",
        programs=ProgramTraits(stages=OPENVINO_STAGES),
    ),
}
_SOFT_PLACEMENT = FallsBack(
    "soft placement ran it on the CPU",
    device="gpu",
    source="tf.config.set_soft_device_placement, description",
)

BACKEND = Backend(
    name="tensorflow",
    module="tensorflow",
    install="pip install tensorflow",
    runtime="tensorfuzz.backends.tensorflow.runtime",
    bindings="tensorfuzz.backends.tensorflow.bindings",
    spelling=SPELLING,
    modes=_MODES,
    dtypes=DtypeRules(
        to_float=lambda dtype: "float64" if dtype.endswith(("32", "64")) else "float32",
        to_total=lambda dtype: dtype,
        default_int="int32",
    ),
    vmap="tf.vectorized_map(lambda row: {function}(*row), ({arguments},))",
    flushes_subnormals=True,
    forks=True,
    environment={
        "TF_CPP_MIN_LOG_LEVEL": "2",
        # TensorFlow itself keeps a small call on one thread.
        "TF_NUM_INTRAOP_THREADS": "3",
        "TF_NUM_INTEROP_THREADS": "1",
        # Each worker would otherwise take nearly all of every GPU's memory.
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    },
    cpu_environment=NO_CUDA,
    notes=(_SOFT_PLACEMENT,),
)
