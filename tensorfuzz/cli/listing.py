"""The commands that list what there is."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from tensorfuzz.backends.registry import backend_names, get_backend, is_available
from tensorfuzz.cli.files import write_json
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.target import Target
from tensorfuzz.workers.process import WorkerProcess


def ops(json: Path | None) -> None:
    bound: dict[str, list[str]] = {}
    for name in backend_names():
        for op in get_backend(name).ops:
            bound.setdefault(op, []).append(name)
    write_json(json, [{"name": op, "backends": names} for op, names in sorted(bound.items())])
    width = max(map(len, bound))
    for op, names in sorted(bound.items()):
        print(f"{op:{width}}  {' '.join(names)}")
    print(f"{len(bound)} ops")


def targets(pythons: Mapping[str, str]) -> None:
    backends = [get_backend(name) for name in backend_names()]
    workers = {
        backend.name: WorkerProcess(backend, Target(backend.name), pythons.get(backend.name))
        for backend in backends
        if is_available(backend, pythons)
    }
    for backend in backends:
        state = f"is not installed. To get it: {backend.install}"
        if (worker := workers.get(backend.name)) is not None:
            try:
                state = f"{worker.version}\n  devices: {' '.join(worker.devices)}"
            except UsageError as error:
                state = f"is broken: {error}"
            worker.close()
        print(
            f"{backend.name} {state}\n  modes: {' '.join(backend.modes)}\n  ops: {len(backend.ops)}"
        )
