"""From a reference in a framework, and examples or a signature, to ops that can be checked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.model.case import UPSTREAM
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.wrapping import wrapped
from tensorfuzz.oracle.native.function import FrameworkFunction
from tensorfuzz.testing import inference
from tensorfuzz.testing.attributes import Attribute
from tensorfuzz.testing.call_forms import positional_names
from tensorfuzz.testing.description import Description, UserOp, parsed_signature
from tensorfuzz.testing.examples import Example
from tensorfuzz.testing.inputs import Input
from tensorfuzz.testing.modules import input_for, is_module, shared_state
from tensorfuzz.testing.parameters import as_input, parameter_for, parameters_of
from tensorfuzz.testing.preparing import Prepared, check_arity, check_callable, unchecked_finals
from tensorfuzz.testing.probing import Probe
from tensorfuzz.testing.references import ArrayReference, TensorReference
from tensorfuzz.workers.execute import load_runtime
from tensorfuzz_strategies.numerics import DTYPES, FLOATING, ROUNDED, Array, cast, dtype_name


def prepare_examples(
    fn: Any, reference: Any, examples: Sequence[Example], description: Description
) -> list[Prepared]:
    """One for each way of calling. Examples that differ only in their sizes share one.

    Raises OracleError if the reference fails on an example.
    """
    check_callable(fn, reference)
    found: list[tuple[str, Prepared]] = []
    for example in examples:
        call = _Call(fn, reference, example, description)
        shapes = [values.shape for values in call.arrays.values()]
        if not any(key == call.key and one.user_op.add_example(shapes) for key, one in found):
            found.append((call.key, prepared := call.prepared()))
            if not (example.is_drawn or prepared.user_op.add_example(shapes)):
                prepared.notes.append("The example's own shapes do not fit the signature.")
    return [prepared for _, prepared in found]


def prepare_signature(
    fn: Any, reference: Any, text: str, backend: str, description: Description
) -> list[Prepared]:
    """The same, from a plain call that is drawn for the signature."""
    check_callable(fn, reference)
    signature = parsed_signature(text if "->" in text else f"{text}->", description.dims)
    weights = [x for m in (reference, fn) if is_module(m) for x in m.parameters()]
    dtypes = description.dtypes or [dtype_name(weights[0].dtype) if weights else "float32"]
    description = replace(description, dtypes=dtypes, signature=text)
    declared = [positional_names(reference), positional_names(fn)]
    parameters = parameters_of(declared, signature, description.inputs, description.max_abs)
    shapes_only = UserOp(
        signature, parameters, replace(description, returns=None), ArrayReference(reference, [])
    )
    arrays = [tensor.values for tensor in shapes_only.plain_case().tensors.values()]
    example = Example(arrays, description.keywords, backend, is_drawn=True)
    inputs: dict[str | int, Any] = {
        position: parameter.given for position, parameter in enumerate(parameters)
    }
    return prepare_examples(fn, reference, [example], replace(description, inputs=inputs))


class _Call:
    """One example, with the state of the modules as further inputs."""

    def __init__(self, fn: Any, reference: Any, example: Example, description: Description) -> None:
        self._fn, self._reference, self._example = fn, reference, example
        self._description, self._backend = description, get_backend(example.backend)
        self._runtime = load_runtime(self._backend.runtime)
        form = self._form = example.form([reference, fn])
        source = f"signature {description.signature!r}" if example.is_drawn else "example"
        check_arity(fn, reference, form.args, [*form.kwargs, *description.attributes], source)
        self._arguments = list(form.tensors)
        shared = shared_state(fn, reference)
        self._state = {form.add(one.key, one.tensor): one for one in shared}
        self.arrays = {name: self._array(name, x) for name, x in form.tensors.items()}
        if not any(self.arrays[name].size for name in self._arguments):
            raise UsageError("The example needs a tensor that is not empty.")
        dtypes = [values.dtype for values in self.arrays.values()]
        self.key = repr((form.args, form.kwargs, dtypes, example.device))

    def _array(self, name: str, tensor: Any) -> Array:
        if isinstance(tensor, np.ndarray):
            return tensor
        if (dtype := self._runtime["dtype_name"](tensor)) not in DTYPES:
            raise UsageError(f"The example's {name} is {dtype}, which cannot be drawn.")
        try:
            values = self._runtime["to_numpy"](tensor)
        except (RuntimeError, TypeError) as error:
            raise UsageError(f"The example's {name} cannot be read: {error}") from None
        follows = self._example.is_drawn and dtype in FLOATING
        return cast(values, self._description.dtype_names[0] if follows else dtype)

    def _wrapping(self, is_reference: bool, **options: Any) -> dict[str, Any]:
        form = self._form
        state = {one.key if is_reference else one.own: name for name, one in self._state.items()}
        parts = {"kwargs": form.kwargs, "state": state, **options}
        given = {key: value for key, value in parts.items() if bool(value) != (key == "returns")}
        return {"names": list(form.tensors), "args": form.args, **given}

    def _probe(self, **options: Any) -> Probe:
        function = wrapped(self._reference, **self._wrapping(True, **options))
        attributes = {n: Attribute(n, v).first for n, v in self._description.attributes.items()}
        framework = FrameworkFunction(function, self._backend, self._runtime)
        return Probe(framework, self.arrays, attributes, self._example.device)

    def _inputs(self) -> dict[str, Input]:
        """What the user says of them, and what is known of a module's."""
        named = self._description.inputs.items()
        given = {name: as_input(value) for key, value in named for name in self._form.named(key)}
        return {n: input_for(one, self.arrays[n]) for n, one in self._state.items()} | given

    def prepared(self, description: Description | None = None) -> Prepared:
        """`description` takes the place of the one that was given."""
        description = description or self._description
        declared = self._form.mutated(self._description.mutates)
        written, returns = self._probe(finals=list(self.arrays)).effects()
        buffers = [name for name, one in self._state.items() if one.is_buffer]
        mutates = [name for name in self.arrays if name in declared or name in buffers]
        finals = [name for name in mutates if name in written or name in buffers or not returns]
        if not (returns or finals):
            buffers_hint = ", ".join(f'"{name}"' for name in written) or "..."
            raise UsageError(
                f"The reference returns no tensor. If it works in place, pass "
                f"mutates=[{buffers_hint}]."
            )
        probe = self._probe(mutates=[*written, *finals], finals=finals, returns=returns)
        probe.inputs = self._inputs()
        call = inference.Call(self._example, self._form, self._arguments, mutates, finals, written)
        inferred = inference.infer(probe, call, description)
        user_op = self._user_op(
            inferred, probe, (*mutates, *{UPSTREAM}.intersection(declared)), finals
        )
        wrapping = self._wrapping(
            False, mutates=mutates, finals=finals, returns=returns, opcheck=_is_custom_op(self._fn)
        )
        notes = [*inferred.notes, *unchecked_finals(mutates, finals)]
        prepared = Prepared(user_op, self._fn, wrapping, notes, inferred.pasteable)
        is_asked = any(getattr(x, "requires_grad", False) for x in self._form.tensors.values())
        if description.assumes_gradients and not is_asked:
            prepared.without_gradients = partial(self._without_gradients, user_op)
        return prepared

    def _without_gradients(self, original: UserOp) -> Prepared:
        description = replace(self._description, gradients=False, assumes_gradients=False)
        prepared = self.prepared(description)
        prepared.user_op.examples = original.examples
        return prepared

    def _user_op(
        self,
        inferred: inference.Inferred,
        probe: Probe,
        mutates: Sequence[str],
        finals: Sequence[str],
    ) -> UserOp:
        description = inferred.description
        inputs, _, outputs = description.signature.partition("->")
        state = "".join(f",({','.join(map(str, self.arrays[name].shape))})" for name in self._state)
        signature = parsed_signature(f"{inputs.strip()}{state}->{outputs}", description.dims)
        given: Mapping[str | int, Any] = description.inputs
        parameters = [
            parameter_for(
                name,
                given.get(name, Input()),
                signature,
                description.max_abs
                if dtype_name(values.dtype) in ROUNDED
                else self._description.max_abs,
            )
            for name, values in self.arrays.items()
        ]
        is_inferred = not self._description.signature
        reference = TensorReference(probe.function, finals, is_inferred)
        return UserOp(signature, parameters, description, reference, mutates)


def _is_custom_op(fn: Any) -> bool:
    """An op of `torch.library`: its definition, or an overload of it."""
    kinds = {kind.__name__ for kind in type(fn).__mro__}
    is_overload = kinds & {"OpOverload", "OpOverloadPacket"} and not str(fn).startswith("aten.")
    return bool("CustomOpDef" in kinds or is_overload)
