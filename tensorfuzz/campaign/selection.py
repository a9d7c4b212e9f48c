"""Which ops a run takes on which targets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tensorfuzz.backends.index import BUILT_IN
from tensorfuzz.backends.registry import get_backend
from tensorfuzz.backends.slips import unused_arguments
from tensorfuzz.campaign.agenda import Pair
from tensorfuzz.campaign.options import Options
from tensorfuzz.model.case import PROGRAM
from tensorfuzz.model.errors import UsageError
from tensorfuzz.model.target import Target
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.sorts import argument_names
from tensorfuzz.programs.dialect import Dialect
from tensorfuzz_strategies.numerics import BOOL, REAL
from tensorfuzz_strategies.spelling import unknown_name

# References compute in these, so in them NumPy would be compared with itself.
_REFERENCE_DTYPES = ("float64", "complex128", "int64", "uint64", "bool")


def select_pairs(options: Options, targets: Sequence[Target]) -> list[Pair]:
    wanted, pairs = options.chosen_dtypes(), []
    specs = options.chosen_ops()
    for spec in () if options.programs else specs:
        for target in targets:
            itself = target.backend == "numpy" and spec.policy.part_of_framework
            left_out = _REFERENCE_DTYPES if itself and not options.dtypes else ()
            dtypes = tuple(d for d in spec.dtypes if d in wanted and d not in left_out)
            if dtypes and spec.name in get_backend(target.backend).ops:
                pairs.append(Pair(spec.name, target, dtypes))
    for target in targets if options.takes_programs else ():
        dialect = Dialect(get_backend(target.backend), target)
        usable = (spec for spec in specs if dialect.offers(spec.name))
        taken = {dtype for spec in usable for dtype in spec.dtypes if dtype in REAL + BOOL}
        dtypes = tuple(dtype for dtype in wanted if dtype in taken)
        if set(dtypes) - set(BOOL):
            pairs.append(Pair(PROGRAM, target, dtypes))
    if not pairs:
        raise UsageError(
            "None of these ops takes these dtypes on these targets. See `tensorfuzz ops`."
        )
    return _shard(pairs, *options.shard)


def binding_slips(pairs: Sequence[Pair]) -> Iterator[str]:
    """Notes on the bindings of a user's backend that name no op, or drop an argument."""
    specs, chosen = catalogue(), {(pair.target.backend, pair.op) for pair in pairs}
    for name in sorted({backend for backend, _ in chosen}.difference(BUILT_IN)):
        for op, binding in get_backend(name).ops.items():
            if op not in specs:
                yield f"{name} has a binding that is never run. {unknown_name('op', op, specs)}"
            elif (name, op) in chosen:
                needed = (one for one in argument_names(op) if one not in specs[op].optional)
                if unused := unused_arguments(binding, needed):
                    yield (
                        f"{name}'s binding of {op} does not use {', '.join(unused)}. "
                        "Pass that on, or add a note that the framework `Lacks` it."
                    )


def _shard(pairs: list[Pair], index: int, count: int) -> list[Pair]:
    """The split does not depend on the seed. Modes stay with eager, whose findings they share."""
    groups = sorted({(pair.target.backend, pair.op) for pair in pairs if pair.op != PROGRAM})
    if groups and index > len(groups):
        raise UsageError(
            f"Shard {index}/{count} is empty: these ops and backends fill only {len(groups)}."
        )
    own = set(groups[index - 1 :: count])
    # Every shard draws programs of its own.
    return [p for p in pairs if p.op == PROGRAM or (p.target.backend, p.op) in own]
