"""`check` without a reference: the function's eager results stand in for one."""

from __future__ import annotations

import dataclasses
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tensorfuzz.backends import staging
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.target import EAGER
from tensorfuzz.model.user_code import as_outputs
from tensorfuzz.testing.call_forms import positional_names
from tensorfuzz.testing.description import parsed_signature
from tensorfuzz.testing.errors import BadReference, Failure
from tensorfuzz.testing.identity import choose_targets
from tensorfuzz.testing.inputs import Input
from tensorfuzz.testing.journal import JOURNAL
from tensorfuzz.testing.parameters import Parameter, parameters_of
from tensorfuzz.workers.execute import load_runtime
from tensorfuzz_strategies.dtypes import dtype_names
from tensorfuzz_strategies.numerics import HALF, cast, in_plain_numpy, widen

WEAKER = (
    "With no reference, outputs were only compared with eager ones. This is the weaker check: "
    "it misses whatever eager gets wrong too, and it leaves gradients out."
)


def _eager_reference(
    fn: Callable[..., Any], backend: str, dtypes: Sequence[str]
) -> Callable[..., Any]:
    runtime = load_runtime(get_backend(backend).runtime)

    def reference(*arrays: Any, **attributes: Any) -> tuple[Any, ...]:
        narrow = (cast(np.asarray(array), dtype) for array, dtype in zip(arrays, dtypes))
        held = map(in_plain_numpy, narrow)
        tensors = [runtime["to_tensor"](np.array(a), d, "cpu") for a, d in zip(held, dtypes)]
        return tuple(widen(runtime["to_numpy"](y)) for y in as_outputs(fn(*tensors, **attributes)))

    return reference


def _with_strings(fn: Callable[..., Any], words: Mapping[int, Sequence[str]]) -> Callable[..., Any]:
    """Cases hold numbers: indices become strings before a graph, and strings checksums after it."""
    import tensorflow as tf

    def spelled(inputs: Sequence[Any]) -> list[Any]:
        return [tf.gather(list(words[i]), x) if i in words else x for i, x in enumerate(inputs)]

    def summed(outputs: Any) -> list[Any]:
        checksums = np.vectorize(zlib.crc32, otypes=[np.int64])
        return [
            tf.constant(checksums(np.array(y.numpy(), object))) if y.dtype == tf.string else y
            for y in as_outputs(outputs)
        ]

    def function(*inputs: Any, **attributes: Any) -> Any:
        if inputs[next(iter(words))].dtype == tf.string:
            return fn(*inputs, **attributes)
        return summed(fn(*spelled(inputs), **attributes))

    def staged(*args: Any, **options: Any) -> Callable[..., Any]:
        graph = staging.staged(*args, **options)
        return lambda *inputs: summed(graph(*spelled(inputs)))

    function.__wrapped__ = fn  # type: ignore[attr-defined]
    function.tensorfuzz_runtime = {"staged": staged}  # type: ignore[attr-defined]
    return function


def _parameters(
    fn: Callable[..., Any], signature: str, options: Mapping[str, Any]
) -> list[Parameter]:
    parsed = parsed_signature(signature, options["dims"] or {})
    return parameters_of([positional_names(fn)], parsed, options["inputs"] or {}, None)


def _as_indices(given: Any) -> Any:
    if isinstance(given, Input) and given.strings:
        return dataclasses.replace(given, strings=None, below=len(given.strings))
    return given


def check_against_eager(
    check: Callable[..., None], fn: Callable[..., Any], signature: str, options: dict[str, Any]
) -> None:
    """Call `check` once for each mode and dtype, with a reference that runs `fn` eagerly."""
    __tracebackhide__ = True
    targets = [target for target in choose_targets(options["target"]) if target.mode != EAGER]
    if not targets:
        raise UsageError(
            "Without a reference, a mode is compared with eager, so the target must name one, "
            "as in target='torch:export'. Or give a NumPy reference, which is the stronger check."
        )
    parameters, notes = _parameters(fn, signature, options), [WEAKER]
    if words := {i: p.strings for i, p in enumerate(parameters) if p.strings}:
        if targets[0].backend != "tensorflow":
            raise UsageError("Only TensorFlow has string tensors.")
        fn = _with_strings(fn, words)
        notes += [f"Input {i} shows as indices into {list(some)}." for i, some in words.items()]
        notes.append("A string output shows as its CRC-32.")
    inputs = {key: _as_indices(given) for key, given in (options["inputs"] or {}).items()}
    listed = options["dtypes"]
    dtypes = dtype_names(listed if isinstance(listed, list | tuple | set) else [listed])
    for target in targets:
        for dtype in dtypes:
            reference = _eager_reference(fn, target.backend, [p.dtype or dtype for p in parameters])
            own = {"target": str(target), "dtypes": [dtype], "inputs": inputs, "gradients": False}
            # Eager rounds every intermediate to the dtype, which a compiler need not do.
            own |= {"accumulate": dtype} if dtype in HALF else {}
            records = len(JOURNAL.records)
            try:
                check(fn, reference, signature, **options | own)
            except BadReference as error:
                error.add_note("The reference here is the function itself, run eagerly.")
                raise
            except Failure as failure:
                failure.add_note("\n".join(notes))
                raise
            finally:
                for record in JOURNAL.records[records:]:
                    record["notes"].append(WEAKER)
    if JOURNAL.node is None:
        JOURNAL.record(None, [WEAKER])
