from tensorfuzz.backends.backend import NO_CUDA, Backend, Mode, graph_mode
from tensorfuzz.backends.memory import Memory
from tensorfuzz.backends.oneflow.spelling import SPELLING
from tensorfuzz.backends.program_traits import ProgramTraits
from tensorfuzz.backends.promotion import DtypeRules, promotion_by_kind

# OneFlow promotes to whichever dtype comes later here, even where that loses values.
_ORDER = ("bool", "uint8", "int8", "int32", "int64", "float16", "float32", "float64", "bfloat16")
_NO_KERNEL = r"Cannot find the kernel matching|The gradient function for op \w+ is not found"
_EAGER_ONLY = (
    r"A lazy tensor can not be applied to|only valid in eager mode|Only eager scalar tensor"
    # A graph has no values to read, and no views.
    r"|is not allowed to be called in nn.Graph|must enable view"
)


def _promote(a: str, b: str) -> str:
    return max(a, b, key=_ORDER.index) if a in _ORDER and b in _ORDER else promotion_by_kind(a, b)


BACKEND = Backend(
    name="oneflow",
    module="oneflow",
    install="tox -e oneflow, then pass --python oneflow=.tox/oneflow/bin/python",
    runtime="tensorfuzz.backends.oneflow.runtime",
    bindings="tensorfuzz.backends.oneflow.bindings",
    spelling=SPELLING,
    modes={
        "eager": Mode(("reverse", "second"), lacks=_NO_KERNEL),
        # The process aborts after some 1,300 graphs, and soon after any graph that failed.
        "graph": graph_mode(
            "nn_graph",
            "reverse",
            inside="by_training",
            fragile=True,
            lacks=_EAGER_ONLY,
        ),
        "global": graph_mode(
            "on_one_rank",
            "reverse",
            constant="as_global_constant",
            choices={"sbp": ("split",)},
            lacks=r"(?i)local tensor|global tensor|must enable view",
            cost=1,
            # A tensor that a program creates has no placement, and so is local.
            programs=ProgramTraits(lacks="input tensors with inconsistent attributes"),
        ),
    },
    dtypes=DtypeRules(promote=_promote),
    strided=True,
    memory=Memory(writable=True),
    # It cannot fork: once its library is loaded, a forked child gets garbage from nn.Graph.
    environment={"GLOG_minloglevel": "2"},
    cpu_environment=NO_CUDA,
)
