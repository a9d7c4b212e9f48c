"""The ops and dtypes that a run draws programs from."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property

from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.programs import kinds
from tensorfuzz.programs.dialect import Dialect
from tensorfuzz.programs.experience import Experience
from tensorfuzz_strategies.numerics import BOOL, DTYPES, REAL

_ALWAYS = kinds.VIEWS | kinds.UPDATES | {"copy"}
# Writes are always there too, and these are the ways to write in place.
_WRITES = kinds.ARITHMETIC | {"advanced_setitem", "index_put"}
# Compilers have the most rewrites for these, and models are mostly made of them.
_COMMON = """add subtract multiply divide maximum minimum abs negative square sqrt rsqrt exp log pow
relu sigmoid tanh gelu silu where clip greater less equal floor_divide remainder astype sum mean max
min prod argmax var cumulative_sum softmax log_softmax matmul linear concat stack tile repeat flip
roll pad take take_along_axis index_put index_add scatter_add masked_fill tril sort layer_norm
dynamic_slice cond while_loop type_promotion"""


class Repertoire:
    def __init__(
        self,
        dialect: Dialect,
        version: str,
        dtypes: Collection[str],
        ops: Collection[str] = (),
        experience: Experience | None = None,
    ) -> None:
        """`ops` narrows the catalogue, if it names any. `version` is the framework's."""
        self.dialect, self.experience = dialect, experience or Experience()
        self.named = [op for op in ops if dialect.offers(op)]
        self._only = {*ops, *_ALWAYS} if ops else None
        self._supported = dialect.backend.supported(version)
        # Frameworks have few kernels for the wide unsigned dtypes, unless those are asked for.
        usual = [d for d in REAL + BOOL if d in dtypes and (d[0] != "u" or d == "uint8")]
        self.dtypes = usual or [dtype for dtype in REAL if dtype in dtypes]

    def allows(self, op: str, in_place: bool = False) -> bool:
        is_wanted = self._only is None or op in self._only or (in_place and op in _WRITES)
        return is_wanted and self.dialect.offers(op)

    def is_about(self, ops: Collection[str], least: int) -> bool:
        """Whether a program has so many of the named ops, besides those that are always there."""
        named = set(self.named) - _ALWAYS or set(self.named)
        return len(named.intersection(ops)) >= min(least, len(named))

    @cached_property
    def suits_hazards(self) -> bool:
        """False if an op is named that programs of racing writes have no place for."""
        return set(self.named) <= _ALWAYS | _WRITES | kinds.CONSTANTS | {"flip", "roll"}

    def has_kernel(self, op: str, dtype: str) -> bool:
        """False where the framework is on record as refusing it, or has been seen to."""
        is_on_record = not self._supported or dtype in self._supported.get(op, "").split()
        return is_on_record and not self.experience.avoids(op, dtype)

    @cached_property
    def ops(self) -> list[str]:
        """What a statement is drawn from, with repeats for the likelier ops."""
        if self._only is not None:
            return self.named or ["copy"]
        common = [op for op in _COMMON.split() if self.dialect.offers(op)]
        return common * 6 + [op for op in catalogue() if self.dialect.offers(op)]

    @cached_property
    def weighted_dtypes(self) -> list[str]:
        shares = {"float32": 18}
        return [d for d in self.dtypes for _ in range(shares.get(d, DTYPES[d].share))]

    def ops_for(self, dtype: str) -> list[str]:
        return [op for op in self.ops if dtype in catalogue()[op].dtypes]
