"""A finding as a person would write it: literal inputs, the framework's calls, and one check."""

from __future__ import annotations

import inspect
import keyword
import re
from pathlib import Path

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.source import parameter
from tensorfuzz.backends.spelling import Spelling, Staged, Unspelled, indented
from tensorfuzz.model.finding import Finding
from tensorfuzz.report.quoting import Quoter, names_used, runtime_quoter
from tensorfuzz.report.scripts.calls import call_of
from tensorfuzz.report.scripts.checks import Check, Checks, watched_operand
from tensorfuzz.report.scripts.facts import Facts
from tensorfuzz.report.scripts.literals import nested
from tensorfuzz.report.scripts.operands import Operands, copies_for
from tensorfuzz.report.scripts.running import Results, Running, may_be_none
from tensorfuzz.report.scripts.script import (
    STANDARD_IMPORTS,
    Script,
    comments,
    header,
    sorted_imports,
    time_limit,
)
from tensorfuzz_strategies.numerics import DTYPES, cast, in_plain_numpy

_EAGER_IS_RIGHT = "Eager is right on this input."
# The script's own variables, and the built-in functions that it calls.
_RESERVED = re.compile(
    r"f|got|expected|result|outcome|live|first|call|gradient|tape|outer|accumulator|error|status"
    r"|model|module|loaded|traced|saved|session|feeds|converted|graph|folder|vjp"
    r"|concrete|converter|interpreter|details|program|compiled|ov|fed|named|properties"
    r"|(primal|jvp|upstream|memory)\d*|(tangent|leaf|doubled)_\w+|\w+_memory"
    r"|abs|complex|float|len|map|print|range|str|sum|tuple|zip"
)
_SHOWN_ELEMENTS = 8
# Failures that a validator or the conversion of a result reports, and a plain script has neither.
_RAISED_BY_A_RUNTIME = re.compile(r"GraphRejected|is a (Python \w+|NumPy array)|, not numbers")


def plain_script(finding: Finding, backend: Backend, facts: Facts) -> Script | None:
    """None if the finding has no plain spelling, and so needs the general script."""
    case, mismatch = finding.case, finding.mismatch
    calling = case.program.calling
    needs_earlier_calls = len(finding.calls) > 1 or calling.earlier or mismatch.frequency
    needs_a_scope = mismatch.conditions or calling.autocast or case.device != "cpu"
    if backend.spelling is None or needs_earlier_calls or needs_a_scope:
        return None
    if _RAISED_BY_A_RUNTIME.search(mismatch.summary):
        return None
    try:
        return _Writer(finding, backend, backend.spelling, facts).script()
    except Unspelled:
        return None


def _is_needed(line: str, imports: set[str], text: str) -> bool:
    """False for the import of a submodule that the text does not name."""
    match = re.fullmatch(r"import ((\w+)\.[\w.]+)", line)
    return not (match and f"import {match[2]}" in imports and match[1] not in text)


class _Writer:
    def __init__(
        self, finding: Finding, backend: Backend, spelling: Spelling, facts: Facts
    ) -> None:
        self._finding, self._spelling, self._facts = finding, spelling, facts
        self._mode = backend.modes[finding.target.mode]
        self._quoter = runtime_quoter(backend.runtime)
        self._dies = finding.kind in ("crash", "hang")
        self._copies = copies_for(finding, facts)
        case, watched = finding.case, watched_operand(finding)
        self._call = call_of(facts.source, case, spelling, self._quoter)
        self._check_names()
        operands = Operands(case, backend, spelling, self._copies, watched)
        self._running = Running(finding, facts, self._call, operands, spelling, self._mode)
        self._checks = Checks(finding, facts, spelling, operands, self._copies)
        self._inputs = operands.lines(self._running.inputs)
        if self._copies > 1:
            self._inputs.insert(0, "# The values repeat, to fill the vectors of any processor.")

    def _check_names(self) -> None:
        """Raises Unspelled if an input's name is one that the script needs for something else."""
        case = self._finding.case
        names = [parameter(path) for path in case.tensors]
        taken = {prefix + parameter(path) for path in case.wrt for prefix in ("d", "dd")}
        taken |= {*STANDARD_IMPORTS, *self._spelling.imports, self._spelling.namespace}
        taken |= {self._finding.target.backend}
        # Only a graph's script defines `f`, which is a likely name for a user's function.
        for name in (*names, *self._call.imported - ({"f"} if not self._mode.function else set())):
            if name in taken or _RESERVED.fullmatch(name) or keyword.iskeyword(name):
                raise Unspelled

    def script(self) -> Script:
        evidence = self._finding.mismatch.evidence
        body = self._compared(self._checks.check(evidence)) if evidence else self._watched()
        body = [*self._running.definition, *body]
        prelude = [part for part in ("\n".join(self._spelling.setup), self._call.prelude) if part]
        needed = names_used("\n".join([*prelude, *body]))
        known = STANDARD_IMPORTS | dict(self._spelling.imports)
        imports, definitions = self._quoter.quote(needed - known.keys())
        observe = self._facts.observe
        if observe is not None and observe.__name__ in needed:
            more = Quoter([Path(inspect.getfile(observe))]).quote([observe.__name__])
            imports, definitions = imports | more[0], definitions + more[1]
        # A variable of the script would hide a name that a quoted helper needs.
        if set(self._running.inputs) & set().union(*map(names_used, definitions)):
            raise Unspelled
        text = "\n".join([*definitions, *body])
        imports = {line for line in imports if _is_needed(line, imports, text)}
        imports |= {known[name] for name in needed & known.keys()}
        parts = sorted_imports(imports), [*definitions, *prelude], body
        return Script(header(self._finding), *parts, self._dies)

    def _compared(self, check: Check) -> list[str]:
        """The body for a finding with evidence, which ends in an assertion."""
        running, staged = self._running, self._running.staged
        ending = ["print('got', got, 'expected', expected)", check.assertion]
        expected = f"expected = {check.expected}  # {check.origin}"
        # Where digits are lost, eager may be excused for losing some too.
        is_trusted = (
            _EAGER_IS_RIGHT in self._finding.notes and self._finding.severity != "imprecise"
        )
        if staged and check.suits_eager and is_trusted:
            if running.is_one_expression and self._finding.kind != "alias":
                eager = running.results(Staged("f"), named=False)
                expected = f"expected = {check.got(eager)}  # eager"
            elif not staged.lines:
                results = running.results(Staged("f"))
                steps = [*self._inputs, *results.lines, f"return {check.got(results)}"]
                definition = "\n".join(["def outcome(f):", *indented(steps)])
                calls = [f"got = outcome({staged.function})", "expected = outcome(f)  # eager"]
                return [definition, *calls, *ending]
        results = running.results(staged)
        lines = [*(staged.lines if staged else ()), *results.lines, f"got = {check.got(results)}"]
        lines = [expected, *lines] if check.is_earlier else [*lines, expected]
        return [*self._inputs, *lines, *ending]

    def _watched(self) -> list[str]:
        """The body for a call that raises, dies, or is accepted when it should not be."""
        staged, invalid = self._running.staged, self._finding.case.invalid
        results = self._running.results(staged)
        lines = [*(staged.lines if staged else ()), *results.lines, self._shown(results)]
        if not (invalid or self._dies):
            return [*self._inputs, *self._expectation(), *lines]
        guarded = ["try:", *indented(lines), "except Exception as error:"]
        guarded.append("    print('refused:', error)")
        if not self._dies:
            complaint = f"It accepted {invalid}. Expected an exception."
            return [*self._inputs, *guarded, "else:", f"    raise AssertionError({complaint!r})"]
        seconds = time_limit(self._finding, self._mode)
        limit = f"faulthandler.dump_traceback_later({seconds}, exit=True)  # Ends a hang."
        wanted = comments([f"Expected an exception for {invalid}."]) if invalid else []
        return [*self._inputs, limit, *(wanted or self._expectation()), *guarded]

    def _shown(self, results: Results) -> str:
        """A statement that prints the results, since some frameworks only fail when one is read."""
        if self._finding.kind == "value" and self._facts.observe:
            return f"print('got', {self._checks.observed(results)})"
        read = self._checks.readable
        if self._finding.case.invalid and not self._dies:
            # The result of an invalid call may be one that NumPy refuses, such as a negative shape.
            read = "{}.shape".format
        parts = [read(output) for output in results.outputs if output]
        if results.sequence:
            parts = [f"[{read('t')} for t in {results.sequence}]"]
        is_optional = may_be_none(self._finding) or len(results.derivatives) > 1
        parts += [one if is_optional else read(one) for one in results.derivatives]
        return f"print({', '.join([repr('got'), *parts])})"

    def _expectation(self) -> list[str]:
        """A comment on what the call should return."""
        outputs, dtypes = self._facts.outputs, self._facts.dtypes or ()
        also = ", and a derivative" * bool(self._finding.case.wrt)
        if outputs is None:
            return [f"# Expected a result{' or an exception' * self._dies}."]
        are_few = all(0 < one.size <= _SHOWN_ELEMENTS for one in outputs)
        texts = [f"shape {list(one.shape)}" for one in outputs]
        if are_few and not self._facts.observe and set(dtypes) <= set(DTYPES):
            texts = [nested(in_plain_numpy(cast(*pair))) for pair in zip(outputs, dtypes)]
        origin = "the reference" if self._facts.is_users else "definition"
        eager = " Eager is right." * (_EAGER_IS_RIGHT in self._finding.notes)
        return comments([f"Expected by {origin}: {' and '.join(texts)}{also}.{eager}"], 3)
