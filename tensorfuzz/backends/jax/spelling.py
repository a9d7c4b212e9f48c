"""How scripts write JAX."""

from __future__ import annotations

from collections.abc import Sequence

from tensorfuzz.backends.spelling import (
    Differentiated,
    Differentiation,
    Graph,
    Spelling,
    Staged,
    Unspelled,
    as_tuple,
    function_of_leaves,
    indented,
    one_or_list,
    unpacked,
)


def _differentiate(asked: Differentiation) -> Differentiated:
    (lines, function), leaves = function_of_leaves(asked), ", ".join(asked.leaves)

    def each(name: str) -> list[str]:
        count = len(asked.outputs)
        return [f"{name}[{place}]" for place in range(count)] if count > 1 else [name]

    def conjugated(items: Sequence[str]) -> list[str]:
        # JAX's complex gradients are the conjugates of those that the expected value is for.
        return [f"{item}.conj()" if asked.is_complex else item for item in items]

    if asked.kind == "forward":
        pairs = f"{as_tuple(asked.leaves)}, {as_tuple(asked.tangents)}"
        lines.append(f"primal, jvp = jax.jvp({function}, {pairs})")
        return Differentiated(lines, each("jvp"), each("primal"))
    first, second = asked.names("d"), asked.names("dd")
    reverse = [
        f"primal, vjp = jax.vjp({function}, {leaves})",
        f"{unpacked(first)} = vjp({one_or_list(conjugated(asked.upstream))})",
    ]
    if asked.kind == "reverse":
        return Differentiated(lines + reverse, conjugated(first), each("primal"))
    if asked.kind != "second":
        raise Unspelled
    body = indented([*reverse, f"return {one_or_list(conjugated(first))}, primal"])
    lines += [
        "\n".join([f"def gradient({leaves}):", *body]),
        f"_, vjp, primal = jax.vjp(gradient, {leaves}, has_aux=True)",
        f"{unpacked(second)} = vjp({one_or_list(conjugated(asked.tangents))})",
    ]
    return Differentiated(lines, conjugated(second), each("primal"))


def _jit(graph: Graph) -> Staged:
    graph.require()
    return Staged("jax.jit(f)")


SPELLING = Spelling(
    namespace="jnp",
    constructor="jnp.array",
    inferred=("bool",),
    setup=("jax.config.update('jax_enable_x64', True)",),
    differentiate=_differentiate,
    modes={"jit": _jit},
    outer_constants=("jit",),
)
