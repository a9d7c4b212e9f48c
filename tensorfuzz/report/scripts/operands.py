"""The statements that define a case's tensors."""

from __future__ import annotations

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.source import parameter
from tensorfuzz.backends.spelling import Spelling
from tensorfuzz.model.case import FORWARD, Case, Tensor
from tensorfuzz.model.finding import Finding
from tensorfuzz.report.scripts.facts import Facts
from tensorfuzz.report.scripts.literals import is_expanded, number, tensor_source, view_source
from tensorfuzz_strategies.layouts import View

# 128 more copies are whole vectors on any processor, even in an unrolled loop, and they leave
# the last copy in the same place in the loop's tail as the shrunk case had.
_COPIES = 129
_LONG_ENOUGH = 512


def copies_for(finding: Finding, facts: Facts) -> int:
    """How often to repeat an elementwise op's input, so that wider vectors reach the bug too.

    A case that needs a size was shrunk to the vector width of the processor that found it.
    """
    case, evidence = finding.case, finding.mismatch.evidence
    needs_size = any(tag.startswith("size >= ") for tag in finding.trigger)
    if not (needs_size and facts.elementwise and evidence and len(evidence.indices) == 1):
        return 1
    if evidence.source == "alias" or case.free or not 1 < case.elements < _LONG_ENOUGH:
        return 1
    tensors = [tensor for tensor in operands_of(case).values() if tensor is not None]
    shapes = {tensor.shape for tensor in tensors if tensor.values.size != 1}
    shapes |= {case.tensors[path].shape for path in case.wrt}
    shapes |= {output.shape for output in facts.outputs or ()}
    views = [tensor.view for tensor in tensors if tensor.view and tensor.values.size > 1]
    return _COPIES if len(shapes) == 1 and all(map(_period, views)) else 1


def _period(view: View) -> View | None:
    """The view, in a storage that repeats along its first dim as the view does, if there is one."""
    (start, _, step), *others = view.slices
    if view.axes[0] != 0 or start >= step or is_expanded(view):
        return None
    stop = view.shape[0] * step
    return view._replace(storage=view.storage[:stop], slices=((start, stop, step), *others))


def upstream_names(case: Case) -> list[str]:
    count = len(case.upstream)
    return ["upstream"] if count == 1 else [f"upstream{place}" for place in range(count)]


def tangent_names(case: Case) -> list[str]:
    return [f"tangent_{parameter(path)}" for path in case.wrt if case.tangents]


def operands_of(case: Case) -> dict[str, Tensor | None]:
    """Every tensor by its name in the script, in the order in which evidence counts them."""
    found: dict[str, Tensor | None] = {parameter(p): t for p, t in case.tensors.items()}
    found |= {"out": case.out} if case.out else {}
    found |= dict(zip(upstream_names(case), case.upstream))
    return found | {name: case.tangents[p] for name, p in zip(tangent_names(case), case.wrt)}


class Operands:
    """`watched` is the operand whose whole storage the script is to look at, if there is one."""

    def __init__(
        self, case: Case, backend: Backend, spelling: Spelling, copies: int, watched: str | None
    ) -> None:
        self._case, self._strided, self._spelling = case, backend.strided, spelling
        self._copies, self._watched = copies, watched
        self.tensors = {name: t for name, t in operands_of(case).items() if t is not None}
        shared = dict.fromkeys(id(t.storage) for t in self.tensors.values() if t.given)
        self._shared = {key: f"memory{n}" if n else "memory" for n, key in enumerate(shared)}

    def view(self, name: str) -> View | None:
        """The view that the target is given, as its runtime would make it."""
        view = self.tensors[name].view if self._strided else None
        # Forward mode copies a tangent into its primal's layout, which must not overlap itself.
        is_primal = "forward" in (self._case.derivative_kind or "") and name in self._leaves
        if view and is_expanded(view) and (is_primal or self._spelling.expand is None):
            return None
        return view

    def storage(self, name: str) -> str:
        """The variable that holds an operand's memory."""
        if self.view(name) is None:
            return name
        return self._shared.get(id(self.tensors[name].storage), f"{name}_memory")

    @property
    def _leaves(self) -> list[str]:
        return [parameter(path) for path in self._case.wrt]

    def lines(self, names: list[str]) -> list[str]:
        lines: list[str] = []
        for name in names:
            tensor, view = self.tensors[name], self.view(name)
            copies = self._copies if tensor.values.size > 1 else 1
            view = _period(view) if view and copies > 1 else view
            if name in self._case.program.calling.scalars:
                source = number(tensor.values.item())
            elif view is None:
                is_input = name not in map(parameter, self._case.constants)
                source = tensor_source(tensor.values, self._spelling, copies, is_input)
            else:
                source = tensor_source(view.storage, self._spelling, copies)
                if tensor.given or name == self._watched:
                    definition = f"{self.storage(name)} = {source}"
                    lines += [definition] * (definition not in lines)
                    source = self.storage(name)
                source = view_source(source, view, self._spelling)
            is_leaf = name in self._leaves and self._case.derivative_kind not in FORWARD
            template = self._spelling.leaf if is_leaf else "{name} = {tensor}"
            lines.append(template.format(name=name, tensor=source))
        return lines
