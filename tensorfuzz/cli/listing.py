"""The commands that list what there is. NumPy and Hypothesis are imported only by need."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path

from tensorfuzz.backends.index import BUILT_IN, backend_names, support_table
from tensorfuzz.cli.files import write_json
from tensorfuzz.model.target import ANY_DEVICE, Target
from tensorfuzz.ops import loading


def _bound_ops(name: str, extended: bool) -> Iterable[str]:
    if name in BUILT_IN and not extended:
        return list(support_table(f"tensorfuzz.backends.{name}")["ops"])
    from tensorfuzz.backends.registry import get_backend

    return get_backend(name).ops


def ops(load: tuple[str, ...], json: Path | None) -> None:
    loading.load(load)
    bound: dict[str, list[str]] = {}
    for name in backend_names():
        for op in _bound_ops(name, extended=bool(load)):
            bound.setdefault(op, []).append(name)
    write_json(json, [{"name": op, "backends": names} for op, names in sorted(bound.items())])
    width = max(map(len, bound))
    for op, names in sorted(bound.items()):
        print(f"{op:{width}}  {' '.join(names)}")
    print(f"{len(bound)} ops")


def gaps(name: str, load: tuple[str, ...], pythons: Mapping[str, str]) -> None:
    from tensorfuzz.backends.gaps import public_functions, without_an_op
    from tensorfuzz.backends.registry import get_backend

    loading.load(load)
    for other in pythons:
        get_backend(other)
    functions = public_functions(backend := get_backend(name), pythons.get(name))
    missing = without_an_op(backend, functions)
    print(*missing, f"{len(missing)} of {len(functions)} public functions have no op", sep="\n")


def targets(pythons: Mapping[str, str]) -> None:
    from tensorfuzz.backends.registry import get_backend, is_available
    from tensorfuzz.campaign.job import Job
    from tensorfuzz.campaign.tasks import Start
    from tensorfuzz.report.phrases import plain

    for name in pythons:
        get_backend(name)
    backends = [get_backend(name) for name in backend_names()]
    present = [Target(b.name, device=ANY_DEVICE) for b in backends if is_available(b, pythons)]
    with closing(Job(pythons)) as job:
        started = Start(tuple(present))(job)
        for backend in backends:
            target = Target(backend.name, device=ANY_DEVICE)
            if target in started.versions:
                devices = " ".join(job.worker(target).devices)
                state = f"{started.versions[target]}\n  devices: {devices}"
            elif target in started.failures:
                state = f"is broken: {started.failures[target]}"
            else:
                state = f"is not installed. To get it: {backend.install}"
            print(plain(f"{backend.name} {state}"))
            print(f"  modes: {' '.join(backend.modes)}\n  ops: {len(backend.ops)}")
