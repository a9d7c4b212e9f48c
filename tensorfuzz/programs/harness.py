"""The generator and the harness for programs, which the engine uses as it does an op's."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from tensorfuzz.backends.backend import Backend
from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.program_source import program_source
from tensorfuzz.backends.refusals import gist
from tensorfuzz.engine.filling import refit
from tensorfuzz.engine.generator import CaseGenerator, Trial
from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.case import FORWARD, PROGRAM, Case, Derivative, Tensor
from tensorfuzz.model.errors import OracleError
from tensorfuzz.model.finding import Inconclusive, Mismatch, Unsupported, Verdict, combined
from tensorfuzz.model.outcome import Outcome, Raised, Returned
from tensorfuzz.model.tags import Tag
from tensorfuzz.model.target import Target
from tensorfuzz.ops.spec import OpSpec
from tensorfuzz.oracle.judge import Circumstances, judge
from tensorfuzz.oracle.reference import TracedReference
from tensorfuzz.programs.dialect import Dialect, Invalid, demand
from tensorfuzz.programs.doubts import differentiated, doubt, plain_upstream
from tensorfuzz.programs.expectation import MOST_ROWS, Course, ProgramExpectation
from tensorfuzz.programs.experience import Experience
from tensorfuzz.programs.signatures import signature
from tensorfuzz.workers.execute import Message
from tensorfuzz.workers.messages import innermost
from tensorfuzz.workers.runner import Runner, encode
from tensorfuzz_strategies.numerics import BOOL, FLOATING, HALF, REAL, float_info

# Each program brings its own reference, and `Walk` checks its statements' arguments.
SPEC = OpSpec(
    name=PROGRAM,
    reference=lambda: (),
    arguments=lambda draw, dtype: {},
    dtypes=REAL + BOOL,
    stray=lambda args: None,
)
BINDING = bind("()")
IMPRECISE = Inconclusive("an op's known imprecision could explain the difference")


def expected(trial: Trial) -> ProgramExpectation:
    assert isinstance(trial.expectation, ProgramExpectation)
    return trial.expectation


class ProgramGenerator(CaseGenerator):
    @cached_property
    def dialect(self) -> Dialect:
        return Dialect(self.backend, self.target, self._installation)

    def checked(self, case: Case) -> Trial:
        """The trial for a program. Raises Invalid, with the reason, if it has no defined result."""
        course = Course(self.dialect, case)
        self._check_calling(course)
        if case.derivative is not None:
            _check_derivative(course)
        try:
            return Trial(case, ProgramExpectation(self.contract, course))
        except OracleError as error:
            raise Invalid(f"without rounding, its reference {error}") from None

    def prepare(self, case: Case) -> Trial | None:
        try:
            return self.checked(case)
        except Invalid:
            return None

    def revise(self, case: Case) -> Trial | None:
        """The trial for an altered program, with upstream gradients and tangents that suit it."""
        if (trial := self.prepare(case)) is None or case.derivative is None:
            return trial
        expectation, given = expected(trial), dict(enumerate(case.upstream))
        upstream = tuple(
            _suited(given.get(position), output.shape, dtype) if dtype in FLOATING else None
            for position, (output, dtype) in enumerate(zip(expectation.outputs, expectation.dtypes))
        )
        upstream = () if case.derivative_kind in FORWARD else upstream
        case = refit(case.with_derivative(upstream=upstream), expectation)
        if case.derivative is not None:
            try:
                with np.errstate(all="ignore"):
                    TracedReference(expectation, case.derivative, ())
            except Exception:  # Finite differences are too rough for a chain of ops.
                return None
        return self.prepare(case)

    def crash_trial(self, case: Case) -> Trial | None:
        return None

    def source(self, trial: Trial) -> str:
        return program_source(trial.case, self.backend)

    def stray(self, case: Case) -> str | None:
        try:
            self.checked(case)
        except Invalid as error:
            return str(error)
        return None

    def signature(self, case: Case, mismatch: Mismatch, essential: bool) -> set[Tag] | None:
        return signature(Course(self.dialect, case), essential, mismatch)

    def _check_calling(self, course: Course) -> None:
        case, backend, mode = course.case, self.backend, self.mode
        calling, steps = case.program.calling, course.walk.steps
        shares = any(tensor.given for tensor in case.tensors.values())
        has_effects = shares or any(step.writes for step in steps)
        takes_any_call = mode.function is None or mode.programs.recompiles is not None
        demand(takes_any_call or not (calling.scalars or calling.earlier), "it has one signature")
        demand(not set(calling.scalars) & {*case.constants, *case.free}, "a scalar is no tensor")
        if calling.mapped:
            demand(backend.vmap and not (course.finals or shares), "it cannot be mapped")
        if calling.autocast or calling.opts_out:
            demand(backend.no_autocast and calling.autocast in HALF, "there is no such autocast")
            floats = {x.dtype for x in course.walk.variables.values()}.intersection(FLOATING)
            demand(floats == {"float32"} and not has_effects, "autocast needs plain float32")
            most = np.inf if calling.opts_out else float_info(str(calling.autocast)).max / 4
            sizes = (np.abs(x[np.isfinite(x)]) for x in course.walk.values.values())
            demand(all((size <= most).all() for size in sizes), "it overflows under autocast")
        for inputs in calling.earlier:
            demand(list(inputs) == list(case.tensors), "an earlier call has other inputs")
            demand(not (shares or case.derivative or case.free), "it allows no earlier call")
            Course(self.dialect, case.with_program(inputs=inputs))
        if case.free:
            demand(all(case.tensors[name].shape[:1] > (1,) for name in case.free), "no batch")
            doubled = {n: Tensor(np.concatenate([case.tensors[n].values] * 2)) for n in case.free}
            Course(self.dialect, case.with_tensors(doubled))


def _suited(given: Tensor | None, shape: tuple[int, ...], dtype: str) -> Tensor:
    fits = given is not None and (given.shape, given.dtype) == (shape, dtype)
    return given if given is not None and fits else plain_upstream(shape, dtype)


def _check_derivative(course: Course) -> None:
    case, walk = course.case, course.walk
    demand(not course.finals and len(course.likes) <= MOST_ROWS, "it has no derivative")
    for name in case.wrt:
        is_leaf = name in walk.variables and not case.tensors[name].given
        demand(is_leaf and case.tensors[name].dtype in FLOATING, f"{name} has no derivative")
    for step, paths in differentiated(walk, case.wrt):
        spec, single = step.expectation.spec, step.expectation.case
        demand(set(paths) <= set(spec.differentiable_inputs(single)), f"{spec.name} has none")
        view = replace(single, derivative=Derivative(str(case.derivative_kind), tuple(paths))).view
        for note in walk.dialect.generator(spec.name).binding.each(Lacks):
            demand(not np.any(note.when(view)), note.reason)
        # Its gradient reaches only the elements of its operand, and it reads others too.
        reads_all = (
            spec.name != "as_strided"
            or step.operands["x"].storage.variables[0] is step.operands["x"]
        )
        demand(reads_all, "as_strided of a view has no derivative")


class ProgramHarness(Harness):
    generator: ProgramGenerator
    generator_type = ProgramGenerator

    @classmethod
    def on(cls, backend: Backend, target: Target, runner: Runner) -> ProgramHarness:
        return cls(SPEC, BINDING, backend, target, runner)

    @cached_property
    def experience(self) -> Experience:
        return Experience()

    def call(self, trial: Trial) -> Message:
        finals = expected(trial).course.finals
        return encode(trial.case, self.generator.source(trial), self.backend.strided, finals)

    def judged(self, trial: Trial, outcome: Outcome) -> Verdict:
        """What eager code refuses is unsupported: single ops are where refusals are judged."""
        expectation = expected(trial)
        if isinstance(outcome, Raised):
            if self.eager is None or isinstance(self.eager_verdict(trial), Unsupported):
                return Unsupported(gist(outcome))
            outcome = replace(outcome, message=innermost(outcome.message))
        elif isinstance(outcome, Returned):
            outcome = expectation.with_finals(outcome)
        circumstances = Circumstances(backend=self.backend.name)
        verdict = judge(trial.case, outcome, self.spec.policy, expectation, circumstances)
        if not isinstance(verdict, Mismatch):
            return verdict
        each = (_weighed(expectation, failure) for failure in verdict.failures)
        return replace(combined(each, verdict.unjudged), checked=verdict.checked)


def _weighed(expectation: ProgramExpectation, failure: Mismatch) -> Verdict:
    if failure.severity == "imprecise":
        return IMPRECISE
    is_numeric = failure.kind in ("value", "gradient") and failure.symptom != "shape or dtype"
    reason = doubt(expectation, failure) if is_numeric else None
    return Inconclusive(reason) if reason else failure
