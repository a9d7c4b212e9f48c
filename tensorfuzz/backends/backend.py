"""What the engine knows about a framework without importing it."""

from __future__ import annotations

import importlib
import pkgutil
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tensorfuzz.backends.binding import Binding, Note
from tensorfuzz.backends.index import support_table
from tensorfuzz.backends.memory import Memory
from tensorfuzz.backends.program_traits import ProgramTraits
from tensorfuzz.backends.promotion import DtypeRules
from tensorfuzz.backends.spelling import Spelling
from tensorfuzz.model.target import EAGER

NO_CUDA = {"CUDA_VISIBLE_DEVICES": ""}


@dataclass(frozen=True)
class Mode:
    """A way to execute an op: eagerly, or after tracing, compiling or exporting it."""

    derivatives: tuple[str, ...] = ()
    # Seconds of CPU time after which one call counts as hung.
    patience: float = 2.0
    # New shapes are costly, so many sets of values should share one structure.
    compiles: bool = False
    # A shorter patience for an elementwise op with no derivative, which is one quick kernel.
    plain_patience: float | None = None

    # The rest is for modes that build a graph. `staging` says what `function` must do.
    function: str | None = None
    # The runtime's function that turns an input into a constant of the graph.
    constant: str = "as_constant"
    # The function that makes the graph compute derivatives. Without one, autograd sees through it.
    inside: str | None = None
    # It writes files and reads them back, so there is an artefact to keep and to validate.
    exports: bool = False
    # Like what is read back from a file, it runs on the first CPU wherever its inputs are.
    cpu_only: bool = False
    # A graph can be built with one batch size and called with another.
    dynamic: bool = False
    # It takes strided views, and may write to its inputs.
    views: bool = False
    # Values for the options of `function`, to be drawn. The default is tried too.
    choices: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    # A regular expression for "Exception: message", where the converter says it lacks something.
    lacks: str | None = None
    # The same, for internal errors that happen to be raised as NotImplementedError.
    breaks: str | None = None
    # Dtypes that it declines for every op.
    lacks_dtypes: tuple[str, ...] = field(default=(), kw_only=True)
    # Modules that it needs besides the framework.
    requires: tuple[str, ...] = ()
    # The extra that installs them, for a mode that "*" leaves out where they are missing.
    extra: str | None = field(default=None, kw_only=True)
    # A function of the runtime that imports them, where a plain import will not do.
    importer: str | None = field(default=None, kw_only=True)
    # How many structures share one graph. Above 1, only reverse mode can be in `derivatives`.
    bundle: int = 1
    # How many sets of values a small structure gets, so that running them costs what building does.
    fills: int = 32
    # What the shrinker is charged for a new graph, where a call on an old one costs 1.
    cost: int = 4
    # An eager call is far cheaper than a graph, so it is tried first.
    rehearses: bool = True
    # A worker is replaced after this many graphs, and if it is fragile, after any error.
    lifetime: int = 500
    fragile: bool = False
    # A pattern, as `lacks` is, for how it says that an op cannot leave its batch size free.
    fixed_batch: str | None = None
    programs: ProgramTraits = field(default_factory=ProgramTraits)
    # The runtime's context manager for a call of a graph that several structures share.
    bundle_scope: str = ""

    @property
    def install(self) -> str:
        """The command that installs what it requires."""
        packages = f"'tensorfuzz[{self.extra}]'" if self.extra else " ".join(self.requires)
        return f"pip install {packages}"

    def worth_drawing(self, dtypes: Collection[str]) -> Collection[str]:
        """Those that it does not always decline. If that is none, all, to be counted as such."""
        return [dtype for dtype in dtypes if dtype not in self.lacks_dtypes] or dtypes

    def constant_under(self, options: Mapping[str, Any]) -> str:
        """The runtime's function that makes a constant, for a graph with these options."""
        return "as_parameter" if self.programs.freezing in options else self.constant

    def declines(self, exception: str, message: str) -> bool:
        if exception == "NotImplementedError":
            return not (self.breaks and re.search(self.breaks, f"{exception}: {message}"))
        return bool(self.lacks and re.search(self.lacks, f"{exception}: {message}", re.DOTALL))


def graph_mode(function: str, *derivatives: str, patience: float = 30.0, **traits: Any) -> Mode:
    return Mode(derivatives, patience, compiles=True, function=function, **traits)


@dataclass(frozen=True, kw_only=True)
class Backend:
    name: str
    # The framework's top-level module, and the command that installs it.
    module: str
    install: str
    # The module that runs beside the framework; docs/extending.md lists its functions.
    runtime: str
    # Op names to bindings, or a package whose modules each hold such a table as `BINDINGS`.
    bindings: Mapping[str, Binding] | str
    modes: Mapping[str, Mode] = field(default_factory=lambda: {EAGER: Mode()})
    dtypes: DtypeRules = field(default_factory=DtypeRules)
    # Tensors can be strided views, and the runtime has `to_view`.
    strided: bool = False
    # The runtime has `bytes_of`, `tensor_in` and `allocating`, to put tensors between guard bands.
    # On the CPU, its `to_tensor` shares the memory of an array that has the right dtype.
    guarded: bool = field(default=False, kw_only=True)
    flushes_subnormals: bool = False
    # Its half-precision kernels may sum in half precision. If not, doing so is a wrong result.
    sums_in_half: bool = True
    # A process may fork after the import, which makes a restart cost milliseconds.
    forks: bool = False
    environment: Mapping[str, str] = field(default_factory=dict)
    # Variables that keep it off the GPUs, for a worker that only runs on the CPU.
    cpu_environment: Mapping[str, str] = field(default_factory=dict)
    # Notes that hold for every op, and for a user's function.
    notes: tuple[Note, ...] = ()
    # Variables that say where it writes temporary files. Workers point them at their own folder.
    scratch: tuple[str, ...] = ("TMPDIR",)
    # The first version with the conventions that the bindings expect.
    oldest: tuple[int, ...] = ()
    memory: Memory = field(default_factory=Memory)
    # Source that maps `{function}` over the first dim of its `{arguments}`.
    vmap: str | None = None
    # Source of a context manager that turns autocast off on a `{device}`, if it has autocast.
    no_autocast: str | None = None
    # How a short repro script writes its tensors. Without one, a script quotes the runtime.
    spelling: Spelling | None = None

    @cached_property
    def ops(self) -> dict[str, Binding]:
        if not isinstance(self.bindings, str):
            return dict(self.bindings)
        found: dict[str, Binding] = {}
        for module in pkgutil.iter_modules(importlib.import_module(self.bindings).__path__):
            family = importlib.import_module(f"{self.bindings}.{module.name}")
            table = getattr(family, "BINDINGS", {})
            if twice := table.keys() & found.keys():
                raise ValueError(f"{self.name} binds {sorted(twice)} twice")
            found |= table
        return found

    def too_old(self, version: str) -> str | None:
        """Why the catalogue cannot run on this version, if it cannot."""
        if tuple(map(int, re.findall(r"\d+", version))) >= self.oldest:
            return None
        return f"the catalogue needs {self.name} {'.'.join(map(str, self.oldest))} or later"

    def supported(self, version: str) -> Mapping[str, str]:
        """The dtypes that each op is on record as taking, eagerly on a CPU, in this version."""
        if not isinstance(self.bindings, str):
            return {}
        table = support_table(self.bindings.rpartition(".")[0])
        return table["ops"] if table.get("version") == version.partition("+")[0] else {}
