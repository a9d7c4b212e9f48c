"""Record what each op's strategy draws: python -m tests.catalogue.record_sorts [OP...]

It only ever adds sorts, since saved entries may hold any that were once drawn.
"""

import json
import sys

from tensorfuzz.engine.plans import Choices, draw_plans, plans
from tensorfuzz.ops.catalogue import catalogue
from tensorfuzz.ops.sorts import TABLE, recorded_sorts, sorts_of, tensor_sort

_DRAWS = 900
_SCALARS = {
    "bool tensor": "bool",
    "integer tensor": "int",
    "float tensor": "float",
    "complex tensor": "complex",
}


def drawn_arguments(spec, seed, count):
    strategy = plans(spec, Choices(spec.dtypes, invalid=list(spec.invalid)))
    return [plan.args for plan in draw_plans(strategy, seed, count)]


def record(spec, earlier, seeds=range(3)):
    names = dict.fromkeys(earlier.get("names", ()))
    sorts = {name: set(some) for name, some in earlier.get("sorts", {}).items()}
    for seed in seeds:
        for args in drawn_arguments(spec, seed, _DRAWS // 3):
            names[" ".join(args)] = None
            for name, value in args.items():
                sorts.setdefault(name, set()).update(sorts_of(value, name in spec.free_text))
    for name, some in sorts.items():
        # What the shrinker may put in an argument's place.
        if name in spec.switches:
            some |= sorts_of(spec.switches[name])
        if name in spec.scalar_operands and spec.elementwise:
            some |= set(map(tensor_sort, spec.dtypes))
        # A scalar operand is drawn in every dtype, and seldom in any one of them.
        if some & set(_SCALARS.values()):
            some |= {scalar for tensor, scalar in _SCALARS.items() if tensor in some}
        # An integer that is data, and no size, may be as large as its dtype allows.
        if "int" in some and some & {"float", "integer tensor"}:
            some.add("large int")
    return {"names": list(names), "sorts": {name: sorted(some) for name, some in sorts.items()}}


def main(ops):
    table = dict(recorded_sorts())
    for op in ops or catalogue():
        table[op] = record(catalogue()[op], table.get(op, {}))
    rows = (f"{json.dumps(op)}: {json.dumps(row)}" for op, row in sorted(table.items()))
    TABLE.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1:])
