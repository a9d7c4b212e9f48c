"""How scripts write OneFlow."""

from __future__ import annotations

from collections.abc import Sequence

from tensorfuzz.backends.spelling import Graph, Spelling, Staged, Unspelled, as_tuple, indented
from tensorfuzz.backends.torch_like.spelling import Autograd


def _gradients(
    outputs: str, leaves: Sequence[str], seeds: str, options: Sequence[str]
) -> tuple[list[str], str]:
    """`autograd.grad` refuses an unused input, so gradients are read from the leaves."""
    keeps = "create_graph=True" in options
    arguments = [outputs, seeds, *["retain_graph=True", "create_graph=True"] * keeps]
    grads = [f"{leaf}.grad" for leaf in leaves]
    lines = [f"flow.autograd.backward({', '.join(arguments)})"]
    if not keeps:
        return lines, as_tuple(grads)
    # The second pass would add to the first.
    return [*lines, f"first = {as_tuple(grads)}", f"{' = '.join(grads)} = None"], "first"


def _graph(graph: Graph) -> Staged:
    graph.require()
    if graph.differentiated:
        raise Unspelled
    build = [
        f"def build({', '.join(['self', *graph.inputs])}):",
        f"    return f({graph.arguments})",
    ]
    definition = "\n".join(["class Graph(flow.nn.Graph):", *indented(build)])
    return Staged("graph", [definition, "graph = Graph()"])


SPELLING = Spelling(
    namespace="flow",
    constructor="flow.tensor",
    inferred=("int64", "float32"),
    permute="{tensor}.permute({axes})",
    expand="{tensor}.expand({shape})",
    readable="{}.numpy()",
    readable_foreign="{}.float().numpy()",
    leaf="{name} = {tensor}.requires_grad_()",
    differentiate=Autograd("{}.requires_grad", _gradients),
    modes={"graph": _graph},
)
