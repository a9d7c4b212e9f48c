"""Fuzzing a catalogue op, perhaps through a binding with a planted fault."""

from dataclasses import replace

from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.filling import Filler
from tensorfuzz.engine.search import Search
from tensorfuzz.engine.subject import Subject
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue


def subject_of(job, op, target, expression=None):
    target = Target.parse(target)
    backend = get_backend(target.backend)
    binding = backend.ops[op] if expression is None else bind(expression, *backend.ops[op].notes)
    return Subject(catalogue()[op], binding, backend, target, job.worker(target))


def first_wrong(subject, draws, **choices):
    """The first `wrong` finding in valid float32 calls, if there is one."""
    search = Search(subject, replace(subject.choices(["float32"]), invalid=(), **choices))

    def wrong():
        return [finding for finding in search.findings if finding.severity == "wrong"]

    search.run(0, draws, enough=lambda: bool(wrong()))
    assert search.tally.cases > 0
    return next(iter(wrong()), None)


def verdict_on(subject, derivative=None, **attributes):
    """On the op's simplest call, with tame values and some attributes changed."""
    plan = replace(subject.usual, args=subject.usual.args | attributes, derivative=derivative)
    return subject.run([subject.fill(Filler(plan, 0, strided=False, tame=True), 0)])[0]
