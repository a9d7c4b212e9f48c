"""What a run or a replay is asked to do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from hypothesis.errors import InvalidArgument

from tensorfuzz.backends.aliases import ops_named
from tensorfuzz.backends.index import backend_names
from tensorfuzz.backends.registry import expand_target, get_backend, is_available, missing_message
from tensorfuzz.corpus.store import DEFAULT_CORPUS
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.finding import Finding
from tensorfuzz.model.settings import ModeSettings
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.spec import OpSpec
from tensorfuzz_strategies.dtypes import dtype_names
from tensorfuzz_strategies.numerics import ALL, FLOAT8
from tensorfuzz_strategies.spelling import unknown_name


@dataclass(frozen=True)
class Options:
    targets: tuple[str, ...] = ()
    ops: tuple[str, ...] = ()
    dtypes: tuple[str, ...] = ()
    seconds: float = 60.0
    # Hypothesis draws for each op and target. It replaces `seconds`.
    examples: int | None = None
    seed: int = 0
    jobs: int = 1
    corpus: Path = DEFAULT_CORPUS
    upstream: bool = True
    pythons: dict[str, str] = field(default_factory=dict)
    fail_on: str = "wrong"
    modes: ModeSettings = field(default_factory=ModeSettings)
    # Modules and files that register the user's own ops.
    load: tuple[str, ...] = ()
    # Which part, from 1, of how many.
    shard: tuple[int, int] = (1, 1)
    # The address of a Dask scheduler, whose workers then stand in for `jobs`.
    scheduler: str | None = None
    # The checkpoint to go on from.
    resume: Path | None = None
    # Gather each finding's repro script and error curves too.
    details: bool = False
    # True for programs alone, False for single ops alone, None for both unless `ops` names some.
    programs: bool | None = None

    @property
    def takes_programs(self) -> bool:
        return not self.ops if self.programs is None else self.programs

    def named_targets(self) -> list[Target]:
        """The targets asked for, all of which must be there. A cluster is asked later."""
        for name in self.pythons:
            get_backend(name)
        targets = list(dict.fromkeys(t for text in self.targets for t in expand_target(text)))
        for backend in (get_backend(target.backend) for target in targets):
            if self.scheduler is None and not is_available(backend, self.pythons):
                raise UsageError(missing_message(backend))
        return targets

    def chosen_targets(self, installed: list[str] | None = None) -> list[Target]:
        """`installed` names the backends where the cases will run, if that is not here."""
        targets = self.named_targets()
        if not targets:
            targets = [Target(name) for name in installed or installed_backends(self.pythons)]
        exports = any(get_backend(t.backend).modes[t.mode].exports for t in targets)
        if (self.modes.keep or self.modes.validator) and not exports:
            raise UsageError(
                "--keep-artefacts and --validator need a mode that exports, such as onnx."
            )
        return targets

    def may_leave_out(self, target: Target, cause: str) -> bool:
        """True if the target cannot start for want of an extra, and only "*" asks for it."""
        mode = get_backend(target.backend).modes[target.mode]
        is_named = target in map(Target.parse, self.targets)
        return mode.extra is not None and cause.endswith(mode.install) and not is_named

    def selects_op(self, name: str) -> bool:
        return not self.ops or is_selected(name, self.ops)

    def selects(self, finding: Finding) -> bool:
        """Whether a run with these options is to replay an entry, going by its ops."""
        if finding.case.is_program:
            return self.takes_programs and any(map(self.selects_op, finding.case.program.ops))
        return not self.programs and self.selects_op(finding.op)

    def chosen_ops(self) -> list[OpSpec]:
        specs = catalogue()
        for pattern in self.ops:
            if not ops_named(pattern, specs):
                raise UsageError(unknown_name("op", pattern, specs))
        return [spec for name, spec in specs.items() if self.selects_op(name)]

    def chosen_dtypes(self) -> tuple[str, ...]:
        return named_dtypes(self.dtypes) or ALL + FLOAT8


def is_selected(op: str, patterns: Sequence[str]) -> bool:
    """`op` need not be in the catalogue: an entry may be that of a check."""
    known = len(catalogue())
    return any(fnmatchcase(op, text) or op in _ops_named(text, known) for text in patterns)


@cache
def _ops_named(pattern: str, known: int) -> frozenset[str]:
    """`known` is the catalogue's size, which grows as users' ops are loaded."""
    return frozenset(ops_named(pattern, catalogue()))


def named_dtypes(names: Sequence[str]) -> tuple[str, ...]:
    try:
        return dtype_names(names) if names else ()
    except InvalidArgument as error:
        raise UsageError(str(error)) from None


def installed_backends(pythons: Mapping[str, str]) -> list[str]:
    return [name for name in backend_names() if is_available(get_backend(name), pythons)]
