from tensorfuzz.backends.backend import Backend, Mode, graph_mode
from tensorfuzz.backends.mlx.spelling import SPELLING
from tensorfuzz.backends.program_traits import ProgramTraits
from tensorfuzz.backends.promotion import DtypeRules, promotion_by_kind
from tensorfuzz.model.case import NESTED, USUAL_DERIVATIVES
from tensorfuzz_strategies.numerics import INTEGER

_NO_KERNEL = (
    r"\[Primitive::(vjp|jvp|vmap)\] Not implemented|\[Convolution::eval\] got unsupported data type"
    r"|\[logsumexp\] Received empty array|\[kron\] Input arrays cannot be empty"
    r"|(VJP|JVP) not (yet )?implemented"
)
_UNTRACEABLE = r"eval an array during function transformations|cannot infer output shapes"
_SHAPELESS = {"shapeless": True}
_MODES = {
    "eager": Mode(USUAL_DERIVATIVES, lacks=_NO_KERNEL, programs=ProgramTraits(nested=NESTED)),
    "compile": graph_mode(
        "compiled",
        *USUAL_DERIVATIVES,
        inside="within_graph",
        views=True,
        choices={"shapeless": (True,)},
        lacks=f"{_NO_KERNEL}|{_UNTRACEABLE}",
        fills=64,
        programs=ProgramTraits(nested=NESTED, options=(_SHAPELESS,)),
    ),
}


def _promoted(a: str, b: str) -> str:
    """As in JAX, except that there is no complex128, and that float64 is never implied."""
    common = promotion_by_kind(a, b)
    if a in INTEGER and b in INTEGER and common == "float64":
        return "float32"
    return "complex64" if common == "complex128" else common


def _total(dtype: str) -> str:
    return dtype if dtype.endswith("64") else "uint32" if dtype.startswith("u") else "int32"


BACKEND = Backend(
    name="mlx",
    module="mlx.core",
    install="pip install 'mlx[cpu]'",
    runtime="tensorfuzz.backends.mlx.runtime",
    bindings="tensorfuzz.backends.mlx.bindings",
    spelling=SPELLING,
    modes=_MODES,
    dtypes=DtypeRules(promote=_promoted, to_total=_total, index="uint32", default_int="int32"),
    vmap="mx.vmap({function})({arguments})",
    strided=True,
    forks=True,
)
