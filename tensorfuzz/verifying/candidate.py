"""Importing, building and calling a candidate. This runs in the worker, and nowhere else."""

from __future__ import annotations

import ast
import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from tensorfuzz.guards.triton.readiness import may_use_triton, triton_refusals
from tensorfuzz.model.wrapping import wrapped
from tensorfuzz.verifying import weights
from tensorfuzz.verifying.brief import brief
from tensorfuzz.verifying.setup import BUILD, IMPORT, PAIR, Holder, Setup, read_setup
from tensorfuzz.verifying.source import OnTheCpu, compiled, line_of, run_module, seed_everything

_INTERPRETER = "triton.runtime.interpreter"


class Candidate:
    """The function under test. Like any, it takes tensors and gives tensors.

    One process serves one candidate's file.
    """

    def __init__(self) -> None:
        self._module: ModuleType | None = None
        # What the judge needs to know of the file.
        self._found: dict[str, bool] = {}
        self._model: Any = None
        self._built_for: object = None
        # The values with which the candidate's own module-level names started.
        self._globals: dict[str, Any] = {}
        self._replaced: set[str] = set()

    def __call__(self, *tensors: Any, setup: str) -> tuple[Any, ...]:
        told = read_setup(setup)
        try:
            return self._answer(told, tensors)
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            if type(error).__module__.startswith("tensorfuzz."):
                raise
            text = " ".join(str(error).split())
            text = text if len(text) < 260 else f"{text[:100]} ... {text[-150:]}"
            located = type(type(error).__name__, (Exception,), {})
            raise located(text + line_of(error, Path(told.candidate))) from error

    def _answer(self, setup: Setup, tensors: Sequence[Any]) -> tuple[Any, ...]:
        inputs, given = tensors[: len(setup.names)], tensors[len(setup.names) :]
        device = inputs[0].device
        module = self._imported(Path(setup.candidate), device)
        if setup.action == IMPORT:
            has_model = callable(getattr(module, "ModelNew", None))
            return _as_tensor({"has_model": has_model, **self._found})
        if setup.action == PAIR:
            model = self._constructed(module, setup, inputs)
            pairings, spare = weights.pairings(model, dict(zip(setup.weights, given)))
            return _as_tensor({"pairings": pairings, "spare": spare})
        placed = {
            holder.name: (holder, values)
            for weight, values in zip(setup.weights, given)
            if (holder := setup.pairing.get(weight.name)) is not None
        }
        if (key := (setup.seed, setup.pairing)) != self._built_for:
            self._built_for, self._model = None, None
            self._model, self._built_for = self._built(module, setup, placed, inputs), key
        if setup.action == BUILD:
            return _as_tensor({})
        return self._forward(setup, inputs, placed)

    def _imported(self, path: Path, device: Any) -> ModuleType:
        if self._module is None:
            # Only what native code writes to stderr is kept, to explain a crash.
            sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
            os.dup2(sys.stdout.fileno(), 1)
            source, mover, on_cpu = path.read_bytes(), OnTheCpu(), device.type == "cpu"
            tree = ast.parse(source, str(path))
            code = compiled(mover.visit(tree) if on_cpu else tree, path)
            interprets = on_cpu and "TRITON_INTERPRET" not in os.environ
            if interprets:
                os.environ["TRITON_INTERPRET"] = "1"
            self._module = run_module(code, "_tensorfuzz_candidate")
            if interprets and b"triton" not in source and _INTERPRETER not in sys.modules:
                # The guards would start the interpreter for nothing.
                del os.environ["TRITON_INTERPRET"]
            # Proving the interpreter takes seconds, which must not count as those of a call.
            if may_use_triton():
                triton_refusals()
            self._found = {
                "on_cpu": on_cpu,
                "moved_to_cpu": mover.changed,
                "has_triton": b"@triton.jit" in source,
                "has_cuda_source": b"__global__" in source,
            }
            self._globals = dict(vars(self._module))
        return self._module

    def _constructed(self, module: ModuleType, setup: Setup, inputs: Sequence[Any]) -> Any:
        vars(module).update({name: self._globals[name] for name in self._replaced})
        for name, (given, now) in setup.globals.items():
            if name in self._globals and brief([self._globals[name]]) == given:
                setattr(module, name, now)
                self._replaced.add(name)
        seed_everything(setup.seed)
        model = module.ModelNew(*setup.arguments)
        if not isinstance(model, torch.nn.Module):
            raise TypeError("ModelNew is not a torch.nn.Module")
        weights.fill_lazy_layers(model, setup.names, setup.args, inputs, setup.seed)
        return model

    def _built(
        self,
        module: ModuleType,
        setup: Setup,
        placed: Mapping[str, tuple[Holder, Any]],
        inputs: Sequence[Any],
    ) -> Any:
        early = {name: one for name, one in placed.items() if one[0].early}
        kind = module.ModelNew if isinstance(module.ModelNew, type) else type(None)
        with weights.written_early(kind, early):
            model = self._constructed(module, setup, inputs)
        weights.write(weights.held_by(model), {n: one for n, one in placed.items() if one[0].late})
        if not setup.training:
            model.eval()
        if (device := inputs[0].device).type != "cpu":
            model.to(device)
        return model

    def _forward(
        self, setup: Setup, inputs: Sequence[Any], placed: Mapping[str, tuple[Holder, Any]]
    ) -> tuple[Any, ...]:
        if setup.gradients:
            held = weights.held_by(self._model)
            state = {
                name: weights.in_form(values, holder, held[name]).contiguous()
                for name, (holder, values) in placed.items()
                if values.requires_grad
            }
            call = wrapped(
                self._model, [*setup.names, *state], setup.args, state={n: n for n in state}
            )
            return call(*inputs, *state.values())
        call = wrapped(self._model, setup.names, setup.args)
        with torch.no_grad():
            if setup.reuses_tensors:
                floats = [(x, x.clone()) for x in inputs if x.is_floating_point()]
                for x, values in floats:
                    x.copy_(values / 2)
                call(*inputs)
                for x, values in floats:
                    x.copy_(values)
            return call(*inputs)


def _as_tensor(data: Any) -> tuple[Any]:
    return (torch.tensor(list(json.dumps(data).encode()), dtype=torch.uint8),)
