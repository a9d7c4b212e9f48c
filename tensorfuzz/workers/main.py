"""The program that a worker process runs. Imports only NumPy and the standard library.

A supervisor forks one child at a time to serve calls. It reports how each child ended, and kills
it when the engine goes away, even if the child is stuck inside a kernel.
"""

from __future__ import annotations

import contextlib
import gc
import importlib.util
import os
import shutil
import signal
import socket
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

# Sent ahead of a reply, as often as this, while the call is busy importing a module.
IMPORTING = "importing"
_BEAT_SECONDS = 0.1


def _import_package() -> None:
    """Import tensorfuzz by path: this interpreter must not see the engine's site-packages."""
    root = Path(__file__).resolve().parent.parent
    spec = importlib.util.spec_from_file_location("tensorfuzz", root / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules["tensorfuzz"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["tensorfuzz"])


def _serve(channel: socket.socket, config: dict[str, Any]) -> None:
    from tensorfuzz.workers import device_watch, execute, wire

    try:
        runtime = execute.load_runtime(config["runtime"]) | config.get("functions", {})
        runtime.get("add_devices", lambda: None)()
        if (shipped := wire.receive(channel)) is not None:
            runtime.update(_unship(*shipped))
        executor = execute.Executor(runtime, config["mode"], config.get("owns_threads", False))
        wire.send(channel, executor.describe())
    except Exception as error:
        wire.send(
            channel, {"failed": (type(error).__name__, str(error), getattr(error, "name", ""))}
        )
        return
    sending = threading.Lock()

    def send(message: Any) -> None:
        with sending:
            wire.send(channel, message)

    threading.Thread(
        target=_report_imports, args=[threading.get_ident(), send], daemon=True
    ).start()
    watch = device_watch.DeviceWatch(executor)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            for call in wire.receive(channel):
                reply = (
                    {"error": watch.start(call["start"])} if "start" in call else watch.run(call)
                )
                send(reply | {"cpu": sum(os.times()[:4])})


def _report_imports(thread: int, send: Callable[[Any], None]) -> None:
    """Frameworks import much of themselves on first use, which must not count towards a hang."""
    with contextlib.suppress(OSError):
        while True:
            time.sleep(_BEAT_SECONDS)
            if _is_importing(thread):
                send(IMPORTING)


def _is_importing(thread: int) -> bool:
    # Python 3.11 deadlocks if it collects garbage while it lists the frames (CPython issue 106883).
    collects = gc.isenabled()
    gc.disable()
    frame = sys._current_frames().get(thread)
    if collects:
        gc.enable()
    while frame is not None and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def forbid_core_dumps() -> None:
    # Only POSIX has this module, and `check` imports this file everywhere.
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _unship(paths: list[str], pickled: bytes) -> dict[str, Any]:
    """The user's own functions, as the engine pickled them."""
    import pickle

    sys.path += [path for path in paths if path not in sys.path]
    return dict(pickle.loads(pickled))


def supervise(
    control: socket.socket, config: dict[str, Any], before_restart: Callable[[], None] | None = None
) -> None:
    from tensorfuzz.workers import wire

    pid = None
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        if pid is not None and before_restart is not None:
            with contextlib.suppress(Exception):
                before_restart()
        pid = os.fork()
        if pid == 0:
            try:
                control.close()
                _serve(socket.socket(fileno=descriptors[0]), config)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
        os.close(descriptors[0])
        try:
            wire.send(control, pid)
            while (status := os.waitpid(pid, os.WNOHANG))[0] == 0:
                if wait([control], 0.02):
                    raise EOFError
            wire.send(control, os.waitstatus_to_exitcode(status[1]))
        except (EOFError, ConnectionError):
            os.kill(pid, signal.SIGKILL)
            break
    shutil.rmtree(config["scratch"], ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(os.path.abspath(__file__))]
    warnings.simplefilter("ignore")
    forbid_core_dumps()
    _import_package()
    from tensorfuzz.workers import execute, wire

    control = socket.socket(fileno=int(sys.argv[1]))
    config = wire.receive(control)
    runtime = {}
    if config["preload"]:
        # The child imports again, and reports the error if there is one.
        with contextlib.suppress(Exception):
            runtime = execute.load_runtime(config["runtime"])
    supervise(control, config, runtime.get("import_lazy_modules"))


if __name__ == "__main__":
    main()
