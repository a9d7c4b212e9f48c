"""How scripts write Paddle."""

from __future__ import annotations

from tensorfuzz.backends.spelling import Graph, Spelling, Staged
from tensorfuzz.backends.torch_like.spelling import Autograd, grad_function


def _to_static(graph: Graph) -> Staged:
    graph.require()
    return Staged("paddle.jit.to_static(f, full_graph=True)")


SPELLING = Spelling(
    namespace="paddle",
    constructor="paddle.to_tensor",
    inferred=("bool", "int64", "float32"),
    readable="{}.numpy()",
    readable_foreign="{}.astype('float32').numpy()",
    leaf="{name} = {tensor}\n{name}.stop_gradient = False",
    differentiate=Autograd("not {}.stop_gradient", grad_function("paddle.grad")),
    modes={"to_static": _to_static},
)
