"""Where a user's function runs: in this process, or in a worker."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle

from tensorfuzz.backends.registry import get_backend
from tensorfuzz.backends.source import USER_FUNCTION, user_binding
from tensorfuzz.engine.harness import Harness
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz.model.target import EAGER, Target
from tensorfuzz.ops.spec import OpSpec
from tensorfuzz.workers.execute import load_runtime
from tensorfuzz.workers.forking import stop_openmp_threads
from tensorfuzz.workers.graphs import in_mode
from tensorfuzz.workers.isolation import Isolation
from tensorfuzz.workers.process import WorkerProcess
from tensorfuzz.workers.runner import LocalRunner, Runner
from tensorfuzz.workers.snapshot import Snapshot, can_snapshot

VALIDATOR = "_validator"


class FunctionHost(contextlib.ExitStack):
    """Provides harnesses for a user's function on one target, and ends their workers on exit."""

    def __init__(
        self,
        fn: Callable[..., Any],
        spec: OpSpec,
        arguments: tuple[list[str], list[str]],
        target: Target,
        settings: ModeSettings,
        validator: Callable[..., Any] | None,
    ) -> None:
        """`arguments` are the names of the tensors, and of the attributes."""
        super().__init__()
        self._spec, self._target, self._settings = spec, target, settings
        self._backend, self._binding = get_backend(target.backend), user_binding(*arguments)
        self._functions: dict[str, Any] = {USER_FUNCTION: fn, VALIDATOR: validator}
        # A function that tensorfuzz has wrapped may bring parts of the runtime with it.
        self._functions |= getattr(fn, "tensorfuzz_runtime", {})
        self._pickled: bytes | Exception | None = None
        self._worker: Runner | None = None
        self.is_isolated = False
        # What the summary should say about where the function ran.
        self.notes: list[str] = []
        # The latest exception from the function, for its traceback.
        self.error: Exception | None = None

    def open(self, isolate: bool, wide: bool) -> Harness:
        """The harness to search with: in a worker if `isolate`, and otherwise in this process.

        `wide` says whether any dtype has 64 bits.
        """
        runtime = load_runtime(self._backend.runtime)
        if self._target.device != "cpu":
            runtime.get("add_devices", lambda: None)()
        self.enter_context(runtime.get("borrowed", contextlib.nullcontext)(wide))
        # The function is captured before its first call, to see later whether it keeps state.
        if can_snapshot(self._backend, self._target):
            if isolate:
                stop_openmp_threads()
            self._worker = fork = Snapshot(self._backend, self._target, self._functions)
            self.callback(fork.close)
            if isolate:
                self._worker = Isolation(fork, self._spawned, self._local, self.notes)
        else:
            self._pickled = _pickle(self._functions)
        harness = self._harness(self._started_worker() if isolate else self._local())
        self.is_isolated = isolate
        return harness

    def _local(self) -> LocalRunner:
        functions = dict(self._functions)
        if self._target.mode == EAGER:
            functions[USER_FUNCTION] = functools.partial(self._watched, functions[USER_FUNCTION])
        return LocalRunner(self._backend, self._target.mode, functions)

    def _watched(self, fn: Callable[..., Any], /, *args: Any, **attributes: Any) -> Any:
        try:
            return fn(*args, **attributes)
        except Exception as error:
            self.error = error
            raise

    def _harness(self, runner: Runner) -> Harness:
        runner = in_mode(runner, self._backend, self._target.mode, self._settings)
        return Harness(self._spec, self._binding, self._backend, self._target, runner)

    def _spawn(self, pickled: bytes | Exception | None) -> WorkerProcess:
        if not isinstance(pickled, bytes):
            raise UsageError(f"The function cannot be sent to a worker: {pickled}")
        worker = WorkerProcess(self._backend, self._target, functions=pickled)
        self.callback(worker.close)
        _ = worker.version
        return worker

    def _spawned(self) -> WorkerProcess | None:
        """A new worker for an isolated function, or None if the function cannot be sent to one."""
        with contextlib.suppress(UsageError):
            return self._spawn(_pickle(self._functions))
        return None

    def _started_worker(self) -> Runner:
        if self._worker is None:
            self._worker = self._spawn(self._pickled)
        _ = self._worker.version
        return self._worker

    def pristine(self) -> Harness | None:
        """The function in a worker that can go back to before its first call, if it can be had."""
        if isinstance(self._worker, Isolation) and not self._worker.is_isolated:
            return None
        try:
            return self._harness(self._started_worker())
        except UsageError:
            return None


@contextlib.contextmanager
def _by_value(module: Any) -> Iterator[None]:
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _pickle(functions: dict[str, Any]) -> bytes | Exception:
    """The pickled functions, or the exception that prevented it.

    The function's own module goes by value: pytest may have imported it in a way no worker can.
    """
    module = sys.modules.get(getattr(functions[USER_FUNCTION], "__module__", None) or "")
    installed = "-packages" in (getattr(module, "__file__", None) or "-packages")
    failure: Exception = TypeError()
    for context in [_by_value(module)] * (not installed) + [contextlib.nullcontext()]:
        try:
            with context:
                return bytes(cloudpickle.dumps(functions))
        except Exception as error:
            failure = error
    return failure
