from tensorfuzz.backends.backend import Backend, Mode, graph_mode
from tensorfuzz.backends.jax.spelling import SPELLING
from tensorfuzz.backends.program_traits import ProgramTraits, Stage
from tensorfuzz.backends.promotion import DtypeRules
from tensorfuzz.model.case import NESTED, USUAL_DERIVATIVES

_UNTRACEABLE = r"^(ConcretizationType|Tracer\w+Conversion|NonConcreteBooleanIndex)Error:"
_STAGES = (
    Stage("XLA's algebraic simplifier", {"xla_disable_hlo_passes": "algsimp"}),
    Stage("XLA's constant folding", {"xla_disable_hlo_passes": "constant_folding"}),
    Stage("XLA's fusion", {"xla_disable_hlo_passes": "fusion"}),
    Stage("LLVM's optimiser", {"xla_backend_optimization_level": 0}),
)
_MODES = {
    # Even eagerly, JAX compiles each primitive for each new shape.
    "eager": Mode(
        USUAL_DERIVATIVES,
        patience=10.0,
        compiles=True,
        plain_patience=1.5,
        programs=ProgramTraits(nested=NESTED),
    ),
    "jit": graph_mode(
        "jit",
        *USUAL_DERIVATIVES,
        patience=10.0,
        inside="within_graph",
        lacks=f"{_UNTRACEABLE}|is not supported by dot_general on CPU",
        fills=64,
        rehearses=False,
        programs=ProgramTraits(nested=NESTED, stages=_STAGES),
    ),
}

BACKEND = Backend(
    name="jax",
    module="jax",
    install="pip install jax",
    runtime="tensorfuzz.backends.jax.runtime",
    bindings="tensorfuzz.backends.jax.bindings",
    spelling=SPELLING,
    modes=_MODES,
    dtypes=DtypeRules(
        to_float=lambda dtype: "float64" if dtype.endswith("64") else "float32",
        to_total=lambda dtype: "uint64" if dtype.startswith("u") else "int64",
        default_float="float64",
    ),
    vmap="jax.vmap({function})({arguments})",
    flushes_subnormals=True,
    forks=True,
    environment={
        "TF_CPP_MIN_LOG_LEVEL": "2",
        "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
        # Each worker would otherwise take 75% of a GPU's memory.
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    },
    cpu_environment={"JAX_PLATFORMS": "cpu"},
)
