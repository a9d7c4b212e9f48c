"""Fuzzing a catalogue op, perhaps through a binding with a planted fault."""

from dataclasses import replace

from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.filling import Filler
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import simplest_plan
from tensorfuzz.engine.search import Search
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue


def harness_of(job, op, target, expression=None):
    target = Target.parse(target)
    backend = get_backend(target.backend)
    binding = backend.ops[op] if expression is None else bind(expression, *backend.ops[op].notes)
    return Harness(catalogue()[op], binding, backend, target, job.worker(target))


def first_wrong(harness, draws, **choices):
    """The first `wrong` finding in valid float32 calls, if there is one."""
    search = Search(harness, replace(harness.generator.choices(["float32"]), invalid=(), **choices))

    def wrong():
        return [finding for finding in search.findings if finding.severity == "wrong"]

    search.run(0, draws, enough=lambda: bool(wrong()))
    assert search.tally.cases > 0
    return next(iter(wrong()), None)


def verdict_on(harness, derivative=None, **attributes):
    """On the op's simplest call, with tame values and some attributes changed."""
    plan = replace(
        harness.generator.usual,
        args=harness.generator.usual.args | attributes,
        derivative=derivative,
    )
    return harness.run([harness.generator.fill(Filler(plan, 0, strided=False, tame=True), 0)])[0]


def trial_on(harness, device, invalid=None, derivative=None, **attributes):
    """The op's simplest float32 call on a device, or its simplest call that is `invalid` so."""
    spec = catalogue()[harness.spec.name]
    spec = replace(spec, arguments=spec.invalid[invalid]) if invalid else spec
    plan = simplest_plan(spec, "float32")
    changes = {"device": device, "invalid": invalid, "derivative": derivative}
    plan = replace(plan, args=plan.args | attributes, **changes)
    return harness.generator.fill(Filler(plan, 0, strided=False, tame=True), 0)
