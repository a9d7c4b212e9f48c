"""Programs written by hand, and targets with a planted fault."""

import re
from dataclasses import replace

import numpy as np

from tensorfuzz.backends.binding import bind
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import simplest_plan
from tensorfuzz.model.case import Case, Program, Ref, Statement, Tensor
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.programs.harness import ProgramHarness
from tensorfuzz.programs.repertoire import Repertoire
from tensorfuzz.programs.search import ProgramSearch
from tensorfuzz.programs.triage import ProgramTriage
from tensorfuzz_strategies.numerics import ALL


def _argument(value):
    if isinstance(value, list):
        return list(map(_argument, value))
    return Ref(value) if isinstance(value, str) and re.fullmatch(r"[xvs]\d", value) else value


def call(result, op, *given, **named):
    """Without a `result`, the op works in place. Other attributes are the op's simplest."""
    spec = catalogue()[op]
    usual = simplest_plan(spec, spec.dtypes[0]).args
    args = {k: _argument(v) for k, v in (usual | dict(zip(usual, given)) | named).items()}
    return Statement(op, args, results=(result,)) if result else Statement(op, args, "inplace")


def program(inputs, *statements, outputs=None):
    tensors = (x if isinstance(x, Tensor) else Tensor(np.asarray(x, "float32")) for x in inputs)
    named = {f"x{number}": tensor for number, tensor in enumerate(tensors)}
    last = [one.results for one in statements if one.results][-1:]
    return Case(Program(statements, named, outputs or last[0]))


def harness_on(job, name, **planted):
    """`planted` replaces the bindings of some ops."""
    target = Target.parse(name)
    backend = get_backend(target.backend)
    if planted:
        faulty = {op: bind(one) if isinstance(one, str) else one for op, one in planted.items()}
        backend = replace(backend, bindings=dict(backend.ops) | faulty)
    return ProgramHarness.on(backend, target, job.worker(target))


def verdict_on(harness, case):
    return harness.run([harness.generator.revise(case)])[0]


def triage_for(harness, dtypes=ALL):
    def harness_for(op, target):
        backend = harness.backend
        return Harness(catalogue()[op], backend.ops[op], backend, target, harness.runner)

    return ProgramTriage(harness=harness, dtypes=dtypes, harness_for=harness_for)


def search(harness, draws, ops=(), dtypes=ALL, seed=1, number=0):
    dialect, version = harness.generator.dialect, harness.runner.version
    repertoire = Repertoire(dialect, version, dtypes, ops, harness.experience)
    done = ProgramSearch(triage_for(harness, dtypes), repertoire)
    done.run(seed, number, draws)
    return done
