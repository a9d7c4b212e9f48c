"""How scripts write MLX."""

from __future__ import annotations

from collections.abc import Sequence

from tensorfuzz.backends.spelling import (
    Differentiated,
    Differentiation,
    Graph,
    Spelling,
    Staged,
    Unspelled,
    function_of_leaves,
    indented,
)


def _list(items: Sequence[str]) -> str:
    return f"[{', '.join(items)}]"


def _differentiate(asked: Differentiation) -> Differentiated:
    (lines, function), leaves = function_of_leaves(asked), _list(asked.leaves)

    def each(name: str) -> list[str]:
        return [f"{name}[{place}]" for place in range(len(asked.outputs))]

    if asked.kind == "forward":
        lines.append(f"primal, jvp = mx.jvp({function}, {leaves}, {_list(asked.tangents)})")
        return Differentiated(lines, each("jvp"), each("primal"))
    first, second = asked.names("d"), asked.names("dd")
    vjp = f"mx.vjp({function}, {leaves}, {_list(asked.upstream)})"
    lines.append(f"primal, {_list(first)} = {vjp}")
    if asked.kind == "reverse":
        return Differentiated(lines, first, each("primal"))
    if asked.kind != "second":
        raise Unspelled
    lines += [
        "\n".join([f"def gradient({', '.join(asked.leaves)}):", *indented([f"return {vjp}[1]"])]),
        f"_, {_list(second)} = mx.vjp(gradient, {leaves}, {_list(asked.tangents)})",
    ]
    return Differentiated(lines, second, each("primal"))


def _compile(graph: Graph) -> Staged:
    graph.require(options=["shapeless"])
    return Staged(f"mx.compile(f{', shapeless=True' * bool(graph.options.get('shapeless'))})")


SPELLING = Spelling(
    namespace="mx",
    constructor="mx.array",
    inferred=("bool", "float32"),
    dtype_names={"bool": "bool_"},
    takes_uint64=False,
    expand="mx.broadcast_to({tensor}, {shape})",
    readable="np.array({})",
    readable_foreign="np.array({}.astype(mx.float32))",
    differentiate=_differentiate,
    modes={"compile": _compile},
    outer_constants=("compile",),
)
