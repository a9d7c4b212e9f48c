"""The problem's model at one size, as an op that the engine can make trials of."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from tensorfuzz.backends.source import user_binding
from tensorfuzz.engine.filling import Filler
from tensorfuzz.engine.generator import Trial
from tensorfuzz.engine.harness import Harness
from tensorfuzz.engine.plans import Plan
from tensorfuzz.model.errors import OracleError, UsageError
from tensorfuzz.model.policy import USER
from tensorfuzz.model.target import Target
from tensorfuzz.model.wrapping import wrapped
from tensorfuzz.ops.spec import OpSpec, Slot
from tensorfuzz.oracle.native.function import FrameworkFunction
from tensorfuzz.testing.call_forms import CallForm, positional_names
from tensorfuzz.testing.probing import Probe
from tensorfuzz.verifying.brief import brief
from tensorfuzz.verifying.problem import Problem, tensors_in
from tensorfuzz.verifying.scaling import Size
from tensorfuzz.verifying.setup import Setup, Weight, read_setup
from tensorfuzz.verifying.values import OWN, SIGNED, inputs_for, redrawn
from tensorfuzz.verifying.weights import fill_lazy_layers, held_by, is_statistic
from tensorfuzz.workers.execute import load_runtime
from tensorfuzz.workers.runner import Runner
from tensorfuzz_strategies.numerics import DTYPES, Array, cast

SETUP = "setup"


class Unjudgeable(Exception):
    """The problem's model has no result that a candidate could be held to."""


@dataclass(frozen=True)
class Bench:
    """What all references of one run share."""

    problem: Problem
    # The module-level values that the model reads, at the given size.
    globals: dict[str, str]
    backend: Any
    target: Target
    runner: Runner


@dataclass(frozen=True)
class Drawn:
    trial: Trial
    seed: int
    # The kind of values that the inputs hold, and whether their signs were dropped.
    values: str
    positive: bool

    @property
    def words(self) -> str:
        return self.values + ", made positive" * self.positive


class Reference:
    """Weights are those that the seed gives. The others are drawn if it `redraws`."""

    def __init__(self, bench: Bench, size: Size, seed: int, redraws: bool = True) -> None:
        self.size, self.seed, self._bench = size, seed, bench
        self._runtime = load_runtime(bench.backend.runtime)
        self._instance = bench.problem.at(size.values)
        self._model, inputs = self._instance.model(seed), self._instance.inputs(seed)
        form = self._form(inputs)
        self.names = list(form.tensors)
        fill_lazy_layers(self._model, self.names, form.args, form.tensors.values(), seed)
        self.training, self._kept = True, dict[str, Any]()
        self._written, self._flags = self._try_out(form)
        weights = self._weights()
        if redraws:
            self._redraw(weights, form)
        self._weight_names = {form.add(w.name, x): w.name for w, x in weights.items()}
        self._arrays = {name: self._array(name, form.tensors[name]) for name in self._weight_names}
        self._frozen = [n for n in self._weight_names if not form.tensors[n].requires_grad]
        now = bench.problem.globals_of(self._instance)
        self.setup = Setup(
            arguments=self._instance.init_inputs(seed),
            seed=seed,
            training=self.training,
            globals={
                n: (was, now[n]) for n, was in bench.globals.items() if brief([now[n]]) != was
            },
            names=self.names,
            args=form.args,
            weights=list(weights),
        )
        self._function = FrameworkFunction(self._call, bench.backend, self._runtime)
        self._example = self._example_of(form)
        probe = Probe(self._function, self._example, {SETUP: self.setup.text()}, "cpu")
        try:
            self.notes = probe.choose_route(self._example)
        except OracleError:
            raise Unjudgeable("the problem's model draws random numbers, even in eval()") from None

    def _form(self, inputs: Sequence[Any]) -> CallForm:
        names = [f"{name}_" if name == SETUP else name for name in positional_names(self._model)]
        return CallForm([names], inputs, {}, torch.is_tensor)

    def _try_out(self, form: CallForm) -> tuple[list[str], list[str]]:
        """Settles the mode. Gives the inputs that the model writes, and those with no gradient."""
        model, tensors = self._model, {n: x.detach().clone() for n, x in form.tensors.items()}
        buffers = dict(model.named_buffers())
        before, state = {n: x.clone() for n, x in buffers.items()}, torch.get_rng_state()
        with torch.no_grad():
            outputs = wrapped(model, self.names, form.args)(*tensors.values())
        if not outputs or len(tensors_in(outputs)) != len(outputs):
            raise UsageError(f"In {self._bench.problem.path}, Model must return tensors alone.")
        for name, buffer in buffers.items():
            if not torch.equal(buffer, before[name]):
                self._kept[name] = before[name]
                buffer.copy_(before[name])
        if self.training and not torch.equal(state, torch.get_rng_state()):
            model.eval()
            self.training, self._kept = False, {}
            return self._try_out(form)
        # Floats that are not drawn as floats are labels or masks.
        other = tensors_in(inputs_for(self._instance, SIGNED, self.seed, False))
        asks = any(x.requires_grad for x in form.tensors.values())
        flags = [
            name
            for (name, x), y in zip(form.tensors.items(), other)
            if (not x.requires_grad if asks else torch.equal(x, y))
        ]
        return [name for name, x in tensors.items() if x._version], flags

    def _weights(self) -> dict[Weight, Any]:
        """What it learns or draws. Its other tensors are constants, as a mask is."""
        held = {name: x for name, x in held_by(self._model).items() if name not in self._kept}
        others, found = held_by(self._instance.model(self.seed + 1)) if held else {}, {}
        for name, x in held.items():
            if name not in others or not torch.equal(x, others[name]):
                found[Weight(name, None)] = x
            elif x.requires_grad or is_statistic(name):
                found[Weight(name, others[name].detach())] = x
        return found

    def _redraw(self, weights: dict[Weight, Any], form: CallForm) -> None:
        """Variances and single numbers keep their signs, and all do if the model needs that."""
        fixed = {weight: x for weight, x in weights.items() if weight.start is not None}
        for needs_signs in (False, True) if fixed else ():
            rng = np.random.default_rng(self.seed)
            for weight, x in fixed.items():
                keeps = needs_signs or x.numel() == 1 or weight.name.endswith("running_var")
                x.detach().copy_(redrawn(weight.start, keeps, rng))
            model = copy.deepcopy(self._model) if self._kept else self._model
            with torch.no_grad():
                call = wrapped(model, self.names, form.args)
                if not any(y.isnan().any() for y in call(*map(torch.clone, form.tensors.values()))):
                    return

    def _array(self, name: str, tensor: Any) -> Array:
        if (dtype := self._runtime["dtype_name"](tensor)) not in DTYPES or tensor.is_sparse:
            raise Unjudgeable(f"{name} is a sparse tensor, or has a dtype that cannot be checked")
        return np.array(cast(self._runtime["to_numpy"](tensor), dtype), order="C")

    def _example_of(self, form: CallForm) -> dict[str, Array]:
        return {name: self._array(name, form.tensors[name]) for name in self.names} | self._arrays

    def _call(self, *tensors: Any, setup: str) -> tuple[Any, ...]:
        # Each call starts from the same running statistics.
        kept = {f"kept {name}": x.clone() for name, x in self._kept.items()}
        state = {key: name for name, key in self._weight_names.items()}
        state |= {name: f"kept {name}" for name in self._kept}
        names = [*self.names, *self._weight_names, *kept]
        call = wrapped(self._model, names, read_setup(setup).args, None, state, self._written)
        return call(*tensors, *kept.values())

    def harness(self, without_gradient: Sequence[str] = ()) -> Harness:
        """`without_gradient` are weights, by their names in the model."""
        bench, names = self._bench, list(self._example)
        left_out = [name for name, key in self._weight_names.items() if key in without_gradient]
        is_opaque = self._function.recorder is None
        spec = OpSpec(
            name=bench.problem.path.stem,
            reference=self._call,
            arguments=lambda draw, dtype: self._plan(self._example, self.setup).args,
            dtypes=(self._plan(self._example, self.setup).dtype,),
            returns="like_reference",
            policy=replace(USER, rounds_steps=is_opaque),
            derivatives=("reverse",),
            no_gradient=(*self._flags, *self._frozen, *left_out),
            strided=False,
            mutates=tuple(self._written),
            expect=self._function.expect,
            may_be_opaque=is_opaque,
        )
        binding = user_binding(names, [SETUP])
        return Harness(spec, binding, bench.backend, bench.target, bench.runner)

    def _plan(self, arrays: dict[str, Array], setup: Setup) -> Plan:
        slots = {n: Slot(x.shape, str(x.dtype), values=x) for n, x in arrays.items()}
        derivative = "reverse" if setup.gradients else None
        dtype = next(iter(slots.values())).dtype
        return Plan(dtype, {**slots, SETUP: setup.text()}, derivative=derivative)

    def errand(self, harness: Harness, setup: Setup) -> Trial:
        """A call that is not judged."""
        case = Filler(self._plan(self._example, setup), 0, False).case(harness.spec.name, 0)
        return Trial(case.with_staging(device=harness.target.device), None)

    def draw(self, harness: Harness, setup: Setup, values: str, seed: int) -> Drawn:
        """Falls back to positive values, and then the problem's own, where it has no result."""
        attempts: list[tuple[str, bool]] = [(values, False), (values, True)] * (values != OWN)
        for words, positive in itertools.chain(attempts, [(OWN, False)]):
            try:
                form = self._form(inputs_for(self._instance, words, seed, positive))
                plan = self._plan(self._example_of(form), replace(setup, args=form.args))
                trial = harness.generator.fill(Filler(plan, seed, False), 0)
            except Exception as error:  # A model refuses values with any exception.
                if words == OWN:
                    raise self._bench.problem.fault(error.__cause__ or error) from None
                continue
            assert trial is not None
            assert trial.expectation is not None
            if words == OWN or all(map(_is_defined, trial.expectation.outputs)):
                break
        assert trial is not None
        # The reference itself always runs on the CPU.
        trial = replace(trial, case=trial.case.with_staging(device=harness.target.device))
        return Drawn(trial, seed, words, positive)

    @cached_property
    def call_text(self) -> str:
        form = self._form(self._instance.inputs(self.seed))
        values = {name: brief([x]) for name, x in form.tensors.items()}
        shown = [f"{name} {text}" for name, text in values.items()]
        shown += [f"{name}={brief([value])}" for name, value in form.others.items()]
        return f"ModelNew({brief(self.setup.arguments)})({', '.join(shown)})"


def _is_defined(output: Array) -> bool:
    """It has no NaN, and nothing beyond the range of float32 but for exact infinities."""
    sizes = np.abs(output[~np.isinf(output)]) if output.dtype.kind in "fc" else np.zeros(0)
    return bool((sizes < 1e30).all()) and 2 * np.isinf(output).sum() <= output.size
