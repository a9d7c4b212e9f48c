"""The statements that make a case's call: eagerly or through a graph, and with its derivative."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tensorfuzz.backends.backend import Mode
from tensorfuzz.backends.inlining import expression
from tensorfuzz.backends.source import parameter
from tensorfuzz.backends.spelling import (
    Differentiation,
    Graph,
    Spelling,
    Staged,
    Unspelled,
    indented,
)
from tensorfuzz.model.case import FORWARD
from tensorfuzz.model.finding import Finding
from tensorfuzz.report.scripts.calls import Call
from tensorfuzz.report.scripts.facts import Facts
from tensorfuzz.report.scripts.operands import Operands, tangent_names, upstream_names
from tensorfuzz_strategies.numerics import COMPLEX


@dataclass(frozen=True)
class Results:
    """Statements, and source for what they leave."""

    lines: list[str]
    # None for an output that is out of reach. Empty if their number is not known.
    outputs: Sequence[str | None]
    derivatives: Sequence[str] = ()
    # The sequence that holds the outputs, if one does.
    sequence: str = ""

    def output(self, position: int) -> str:
        if self.sequence:
            return f"{self.sequence}[{position:d}]"
        if position >= len(self.outputs) or (source := self.outputs[position]) is None:
            raise Unspelled
        return source

    def derivative(self, position: int) -> str:
        if position >= len(self.derivatives):
            raise Unspelled
        return self.derivatives[position]


def may_be_none(finding: Finding) -> bool:
    """True if the framework gives no derivative now, or may give none once it is mended."""
    evidence = finding.mismatch.evidence
    if evidence is None or evidence.source != "derivative":
        return finding.case.derivative_kind not in (None, "reverse", "forward")
    is_zero = isinstance(evidence.expected, float) and abs(evidence.expected) <= evidence.bound
    return is_zero or "no derivative at all" in finding.mismatch.summary


class Running:
    """`definition` defines the function `f` of a graph mode, and `staged` builds the graph."""

    def __init__(
        self,
        finding: Finding,
        facts: Facts,
        call: Call,
        operands: Operands,
        spelling: Spelling,
        mode: Mode,
    ) -> None:
        self._finding, self._facts, self._call, self._spelling = finding, facts, call, spelling
        case = finding.case
        forms = {statement.form for statement in case.program.statements}
        self.writes = facts.mutates or bool(forms & {"inplace", "out"})
        self.definition: list[str] = []
        self.staged: Staged | None = None
        # The operands that the script defines, which leaves out a graph's constants.
        self.inputs = list(operands.tensors)
        self._inner: Results | None = None
        if mode.function:
            self._stage(operands, is_inside=bool(mode.inside and case.derivative))

    def _stage(self, operands: Operands, is_inside: bool) -> None:
        case, mode, call = self._finding.case, self._finding.target.mode, self._call
        constants = [parameter(path) for path in case.constants]
        if mode not in self._spelling.modes or (set(case.constants) & set(case.wrt)):
            raise Unspelled
        is_outer = mode in self._spelling.outer_constants
        if constants and (self.writes or not (is_outer or mode in self._spelling.inner_constants)):
            raise Unspelled
        self.inputs = [name for name in self.inputs if name not in constants]
        seeds = () if is_inside else (*upstream_names(case), *tangent_names(case))
        fed = {name: operands.tensors[name] for name in self.inputs if name not in seeds}
        body, returned = call.statements, call.returned
        if is_inside:
            self._inner = self._differentiated(self._called(call))
            parts = [*filter(None, self._inner.outputs), *self._inner.derivatives]
            body, returned = self._inner.lines, ", ".join(parts)
        free = [parameter(path) for path in case.free]
        assigns = any("] = " in statement for statement in call.statements)
        graph = Graph(fed, free, case.options, self.writes, bool(case.derivative), assigns)
        held = operands.lines(constants)
        body = indented([*([] if is_outer else held), *body, f"return {returned}"])
        self.definition = [*held * is_outer, "\n".join([f"def f({graph.arguments}):", *body])]
        self.staged, self._arguments = self._spelling.modes[mode](graph), graph.arguments

    @property
    def is_one_expression(self) -> bool:
        """True if a graph's results can be had from a call of `f` that changes nothing."""
        return not self.writes and (self._inner is not None or not self._finding.case.derivative)

    def results(self, staged: Staged | None, *, named: bool = True) -> Results:
        """The results of a call of this function, or with none, of the eager call.

        Unless they are `named`, there are no statements, and each result repeats the call.
        """
        if staged is None:
            return self._differentiated(self._called(self._call))
        source = f"{staged.function}({self._arguments})"
        if self._inner is not None:
            places = iter(range(len(self._inner.outputs) + len(self._inner.derivatives)))
            holder = "result" if named else source
            outputs = [output and f"{holder}[{next(places)}]" for output in self._inner.outputs]
            derivatives = [f"{holder}[{next(places)}]" for _ in self._inner.derivatives]
            return Results([f"result = {source}"] * named, outputs, derivatives)
        source += "[0]" * (staged.gives_sequence and not self._call.several)
        if not named:
            return Results([], [source], sequence=source * self._call.several)
        return self._differentiated(self._called(Call([], source, self._call.several)))

    def _called(self, call: Call) -> Results:
        case, facts, returned = self._finding.case, self._facts, expression(call.returned)
        match returned:
            case ast.Name(name) if not call.several:
                return Results(call.statements, [name])
            case ast.Tuple(items) if call.several and all(isinstance(i, ast.Name) for i in items):
                return Results(call.statements, [ast.unparse(item) for item in items])
            case ast.Call(ast.Name("tuple"), [ast.Call(ast.Attribute()) as sequence]):
                returned = sequence
        lines = [*call.statements, f"result = {ast.unparse(returned)}"]
        if not call.several:
            return Results(lines, ["result"])
        count = len(case.upstream) or len(case.program.outputs) or len(facts.outputs or ())
        return Results(lines, [f"result[{place}]" for place in range(count)], sequence="result")

    def _differentiated(self, called: Results) -> Results:
        case = self._finding.case
        if case.derivative is None:
            return called
        is_forward = case.derivative.kind in FORWARD
        places = range(len(called.outputs))
        live = [p for p in places if is_forward or case.upstream[p] is not None]
        if self._spelling.differentiate is None or not live:
            raise Unspelled
        tensors = [*case.tensors.values(), *filter(None, case.upstream)]
        written = self._spelling.differentiate(
            Differentiation(
                kind=case.derivative.kind,
                statements=called.lines,
                outputs=[called.output(place) for place in live],
                leaves=[parameter(path) for path in case.wrt],
                upstream=[name for name, g in zip(upstream_names(case), case.upstream) if g],
                tangents=tangent_names(case),
                is_complex=any(tensor.dtype in COMPLEX for tensor in tensors),
                is_elementwise=self._facts.elementwise,
                may_be_none=may_be_none(self._finding),
            )
        )
        if written.outputs is None:
            return replace(called, lines=written.lines, derivatives=written.derivatives)
        renamed = dict(zip(live, written.outputs))
        return Results(written.lines, [renamed.get(p) for p in places], written.derivatives)
