"""Running one call beside the framework. Imports only NumPy and the standard library."""

from __future__ import annotations

import contextlib
import importlib
import linecache
import math
import os
import pkgutil
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from tensorfuzz.backends import staging
from tensorfuzz.guards.triton.patching import CannotRun
from tensorfuzz.model import user_code
from tensorfuzz.model.wrapping import wrapped
from tensorfuzz.workers.attempt import Attempt
from tensorfuzz.workers.messages import cause, converter_errors, is_deliberate
from tensorfuzz.workers.reruns import Examination
from tensorfuzz.workers.wire import Packed, pack, unpack

Message = dict[str, Any]
_STAGING = {name: getattr(staging, name) for name in ("staged", "exported", "within_graph")}
_USER_CODE = {name: getattr(user_code, name) for name in ("as_outputs", "load_function")}
_GRAPHS_KEPT = 32
# A call with an input this large gets several threads. An odd number of them splits it unevenly.
_PARALLEL_ELEMENTS, _THREADS = 1024, 3
_USUAL_DTYPES = ("float32", "float64", "int32")


def load_runtime(name: str) -> dict[str, Any]:
    """The names that a backend's runtime defines; for a package, those of all its modules."""
    module = importlib.import_module(name)
    names = dict(vars(module))
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        names.update(vars(importlib.import_module(f"{name}.{child.name}")))
    return {key: value for key, value in names.items() if not key.startswith("__")}


def find_validator(name: str) -> Any:
    """The function "module:function", which may lie in the current folder."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    return pkgutil.resolve_name(name)


class Executor:
    def __init__(self, runtime: dict[str, Any], mode: str, owns_threads: bool = False) -> None:
        """With `owns_threads`, it chooses how many threads the framework uses for each call."""
        self.runtime: dict[str, Any] = (
            _STAGING | _USER_CODE | {"find_validator": find_validator, "wrapped": wrapped} | runtime
        )
        self.mode = mode
        self._set_threads = runtime.get("set_threads") if owns_threads else None
        self._function = lru_cache(maxsize=256)(self._define)
        self._graphs: dict[object, Callable[..., Any]] = {}
        # What the op last returned, to explain an exception that came after it.
        self._results: Any = ()
        runtime.get("setup", lambda: None)()

    def describe(self) -> Message:
        return {
            "version": self.runtime["version"](),
            "devices": self.runtime["devices"](),
            "default_dtypes": self.runtime.get("default_dtypes", dict)(),
        }

    def _define(self, source: str, name: str = "op") -> Callable[..., Any]:
        # Compilers that read a function's source find it in linecache.
        filename = f"<tensorfuzz-{hash(source):x}>"
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        namespace = dict(self.runtime)
        exec(compile(source, filename, "exec"), namespace)
        return namespace[name]

    def _place(
        self, operands: list[Any], call: Message, attempt: Attempt | None = None
    ) -> tuple[list[Any], list[Any]]:
        """The framework's tensor for each operand, and the storage that each is a view of."""
        tensors: list[Any] = []
        storages: list[Any] = []
        owners = dict(call["aliases"])
        for position, operand in enumerate(operands):
            packed, view = operand or (None, None)
            if position in owners:
                storage = storages[owners[position]]
            elif attempt and packed and call["device"] == "cpu" and _is_stored_as_is(*packed[:2]):
                array = attempt.array(unpack(packed), position, view)
                storage = self.runtime["to_tensor"](array, packed[0], "cpu")
            else:
                storage = packed and self._to_tensor(packed, call["device"])
                if attempt and packed:
                    storage = attempt.storage(storage, position, view)
            storages.append(storage)
            tensor = storage if view is None else self._to_view(storage, *view)
            tensors.append(attempt.view(tensor) if attempt and view else tensor)
        return tensors, storages

    def _to_tensor(self, packed: Packed, device: str) -> Any:
        return self.runtime["to_tensor"](unpack(packed).copy(), packed[0], device)

    def _to_view(self, storage: Any, axes: Any, spans: Any, shape: Any) -> Any:
        return self.runtime["to_view"](storage, axes, tuple(slice(*s) for s in spans), shape)

    def _holds(self, dtype: str, stored: str, device: str) -> bool:
        """Whether the framework can make any tensor of a dtype, from data that is `stored` so."""
        ones = np.ones(1, stored)
        try:
            self.runtime["to_tensor"](ones, dtype, device)
        except Exception:
            return False
        return True

    def _lacks_a_dtype(self, operands: list[Any], device: str) -> bool:
        """True if it holds none of some operand's dtype, on a device that otherwise works."""
        lacking = any(not self._holds(o[0][0], o[0][1], device) for o in operands if o)
        return lacking and any(self._holds(dtype, dtype, device) for dtype in _USUAL_DTYPES)

    def _pack(self, tensor: Any) -> Packed:
        values = self.runtime["to_numpy"](tensor)
        if values.dtype.kind not in "biufcV":
            raise TypeError(f"the result holds {values.dtype.name}, not numbers")
        return pack(values, self.runtime["dtype_name"](tensor))

    def _changes(self, storage: Any, before: Packed) -> np.ndarray | None:
        """Where a storage no longer holds what it did; None if that is nowhere."""
        after = self._pack(storage)
        if after[3] == before[3] and after[2] == before[2]:
            return None
        old, new = unpack(before), unpack(after)
        if old.shape != new.shape:
            return np.ones(old.shape, bool)
        # A conversion may change the bits of a NaN, which is no mutation.
        changed = np.array((old != new) & ((old == old) | (new == new)))
        return changed if changed.any() else None

    def _writes(self, operands: list[Any], storages: list[Any], call: Message) -> Message:
        """The operands that the call changed, and those whose storage changed outside all views.

        A write to one part of a shared storage is no change of a view of another part.
        """
        mutated, strayed, owners = [], [], dict(call["aliases"])
        for position, (operand, storage) in enumerate(zip(operands, storages)):
            if operand is None or (changed := self._changes(storage, operand[0])) is None:
                continue
            owner = owners.get(position, position)
            views = [other[1] for i, other in enumerate(operands) if owners.get(i, i) == owner]
            is_changed = _part(changed, operand[1]).any()
            for view in views:
                _part(changed, view)[...] = False
            mutated += [position] * bool(is_changed or changed.any())
            strayed += [position] * bool(changed.any())
        return {"mutated": mutated, "strayed": strayed}

    def _misplaced(self, outputs: Any, call: Message) -> list[tuple[int, str]]:
        # With neither an input nor a scope, nothing has told the op where to run.
        if "device_name" not in self.runtime or not (
            call["inputs"] or "device_scope" in self.runtime
        ):
            return []
        names = enumerate(map(self.runtime["device_name"], outputs))
        wanted = self.runtime.get("resolve_device", str)(call["device"]).removesuffix(":0")
        return [(i, name) for i, name in names if name and name.removesuffix(":0") != wanted]

    def run(self, call: Message) -> Message:
        if self._set_threads:
            sizes = (math.prod(operand[0][2]) for operand in call["inputs"] if operand)
            self._set_threads(_THREADS if max(sizes, default=0) >= _PARALLEL_ELEMENTS else 1)
        if "guard" in call and "tensor_in" in self.runtime and not call["aliases"]:
            return Examination(partial(self._run, call), self.runtime, call).reply()
        return self._run(call)

    def _run(self, call: Message, attempt: Attempt | None = None) -> Message:
        operands = [*call["inputs"], *call["upstream"], *call["tangents"]]
        try:
            tensors, storages = self._place(operands, call, attempt)
        except Exception as error:
            return _raised(error, "inputs", self._lacks_a_dtype(operands, call["device"]))
        try:
            on_device = self.runtime.get("device_scope", _anywhere)(call["device"], call["inputs"])
            scope = self.runtime.get(call.get("scope", ""), contextlib.nullcontext)()
            with on_device, scope, attempt.calling() if attempt else contextlib.nullcontext():
                outputs, derivatives = self._call(call, tensors)
            inputs, address = tensors[: len(call["inputs"])], self.runtime.get("storage_address")
            self._results = outputs
            # Reading results back is part of the call: some frameworks only fail then.
            return {
                "outputs": [self._pack(output) for output in outputs],
                "derivatives": [None if d is None else self._pack(d) for d in derivatives],
                "misplaced": self._misplaced(outputs, call),
                **self._writes(operands, storages, call),
                "storages": [*map(address, (*inputs, *outputs))] if address else [],
                "finals": [(p, self._pack(inputs[p])) for p in call["finals"]],
                "rewrites": list(staging.REWRITES),
            }
        except Exception as error:
            if (foreign := _foreign_output(self._results)) is not None:
                return _raised(TypeError(foreign), "result")
            return _raised(error, "call", isinstance(error, CannotRun))
        finally:
            self._results = ()
            staging.REWRITES.clear()

    def _call(self, call: Message, tensors: list[Any]) -> tuple[Any, Any]:
        first, second = len(call["inputs"]), len(call["inputs"]) + len(call["upstream"])
        inputs, upstream, tangents = tensors[:first], tensors[first:second], tensors[second:]
        function = self._staged(call) if "graph" in call else self._eager(call)
        for operands in call["earlier"]:
            function(*_with_scalars(self._place(operands, call)[0], operands, call))
        inputs = _with_scalars(inputs, call["inputs"], call)
        if call["derivative"] is None:
            return function(*inputs), ()
        return function(inputs, call["wrt"], *filter(None, (upstream, tangents)))

    def _eager(
        self, call: Message, stage: Callable[..., Any] = lambda op: op
    ) -> Callable[..., Any]:
        """The call's op, or if it asks for a derivative, the function that gives that."""
        op = stage(self._function(call["source"]))
        if call["autocast"]:
            op = self.runtime["under_autocast"](op, call["autocast"], call["device"])
        if call["derivative"] is None:
            return op

        def watched(*inputs: Any) -> Any:
            self._results = op(*inputs)
            return self._results

        return partial(self.runtime[call["derivative"]], watched)

    def _staged(self, call: Message) -> Callable[..., Any]:
        """Like `_eager`, but through a graph, which later calls with the same key reuse."""
        graph = call["graph"]
        function = self._graphs.pop(graph["key"], None)
        if function is None:
            stage = self._function(graph["stage"], "stage")
            if name := graph["validator"]:
                stage = partial(stage, validate=self.runtime.get(name) or find_validator(name))
            if graph["keep"]:
                Path(graph["keep"]).mkdir(parents=True, exist_ok=True)
                Path(graph["keep"], "op.txt").write_text(f"{call['source']}\n{graph['stage']}")
            if graph["inside"] and call["derivative"]:
                differentiate, op = self.runtime[call["derivative"]], self._function(call["source"])
                function = self.runtime[graph["inside"]](stage, differentiate, op)
            else:
                function = self._eager(call, stage)
        self._graphs[graph["key"]] = function
        if len(self._graphs) > _GRAPHS_KEPT:
            del self._graphs[next(iter(self._graphs))]
        return function


@lru_cache
def _is_stored_as_is(dtype: str, stored: str) -> bool:
    return np.dtype(stored).name == dtype


def _with_scalars(tensors: list[Any], operands: list[Any], call: Message) -> list[Any]:
    """The inputs, with a Python number in place of each 0-d tensor that stands for one."""
    inputs = list(tensors)
    for position in call["scalars"]:
        inputs[position] = unpack(operands[position][0]).item()
    return inputs


def _part(storage: np.ndarray, view: Any) -> np.ndarray:
    """The elements of a storage that an operand's view shows, in place."""
    if view is None:
        return storage
    axes, spans, _ = view
    index: Any = (*(slice(*span) for span in spans), ...)
    return storage.transpose(axes)[index]


def _anywhere(device: str, inputs: list[Any]) -> Any:
    return contextlib.nullcontext()


def _foreign_output(outputs: Any) -> str | None:
    """Names an output that is a Python or a NumPy object, and no framework's tensor."""
    names = {}
    # A broken graph may give None in place of its outputs.
    for position, output in enumerate(outputs if isinstance(outputs, tuple | list) else ()):
        which = f"Output {position}" if len(outputs) > 1 else "The output"
        if isinstance(output, np.ndarray | np.generic):
            names[output.dtype.kind in "biufc"] = f"{which} is a NumPy array of {output.dtype.name}"
        elif not hasattr(output, "dtype"):
            names[False] = f"{which} is a Python {type(output).__name__}"
    # Some frameworks take NumPy's numbers, so any other object is the likelier cause.
    return names.get(False) or names.get(True)


def _raised(error: Exception, stage: str, declined: bool = False) -> Message:
    is_converters = type(error).__name__ == "ConverterError"
    message = cause(converter_errors(str(error)) if is_converters else str(error))[:4000]
    return {"raised": (type(error).__name__, message, declined, stage, is_deliberate(error))}
