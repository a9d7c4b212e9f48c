"""Reverse mode in scripts, for frameworks whose autograd is like PyTorch's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tensorfuzz.backends.spelling import (
    Differentiated,
    Differentiation,
    Unspelled,
    as_tuple,
    one_or_list,
    unpacked,
)


@dataclass(frozen=True)
class Autograd:
    # A template that tells whether a tensor has a gradient function.
    is_tracked: str
    # From source for the outputs, the leaves' names, source for the upstream gradients, and
    # keyword arguments: statements to run first, and source for the sequence of gradients.
    gradients: Callable[[str, Sequence[str], str, Sequence[str]], tuple[list[str], str]]

    def pull_back(
        self,
        names: Sequence[str],
        outputs: Sequence[str],
        leaves: Sequence[str],
        seeds: Sequence[str],
        *,
        may_be_none: bool,
        keep_graph: bool = False,
    ) -> list[str]:
        """Statements that leave the leaves' gradients in `names`."""
        options = ["create_graph=True"] * keep_graph
        options += ["allow_unused=True"] * (may_be_none or len(leaves) > 1)
        lines, ys, gs = [], one_or_list(outputs), one_or_list(seeds)
        is_live = f"{ys} is not None and {self.is_tracked.format(ys)}"
        if len(outputs) > 1:
            # Autograd refuses an output that does not depend on the leaves.
            pairs = f"zip({as_tuple(outputs)}, {as_tuple(seeds)})"
            tracked = f"t is not None and {self.is_tracked.format('t')}"
            lines = [f"live = [(t, g) for t, g in {pairs} if {tracked}]"]
            ys, gs, is_live = "[t for t, _ in live]", "[g for _, g in live]", "live"
        first, gradients = self.gradients(ys, leaves, gs, options)
        taking = [*first, f"{unpacked(names)} = {gradients}"]
        if not may_be_none:
            return lines + taking
        nothing = f"{' = '.join(names)} = None"
        return [*lines, nothing, f"if {is_live}:", *(f"    {line}" for line in taking)]

    def __call__(self, asked: Differentiation) -> Differentiated:
        if asked.kind not in ("reverse", "second"):
            raise Unspelled
        twice, first, second = asked.kind == "second", asked.names("d"), asked.names("dd")
        lines = [*asked.statements]
        lines += self.pull_back(
            first,
            asked.outputs,
            asked.leaves,
            asked.upstream,
            may_be_none=asked.may_be_none,
            keep_graph=twice,
        )
        if twice:
            lines += self.pull_back(
                second, first, asked.leaves, asked.tangents, may_be_none=asked.may_be_none
            )
        return Differentiated(lines, second if twice else first)


def grad_function(name: str) -> Callable[..., tuple[list[str], str]]:
    """`Autograd.gradients` for a function with the signature of `torch.autograd.grad`."""

    def gradients(
        outputs: str, leaves: Sequence[str], seeds: str, options: Sequence[str]
    ) -> tuple[list[str], str]:
        return [], f"{name}({', '.join([outputs, one_or_list(leaves), seeds, *options])})"

    return gradients
