"""Faulty kernels, whose findings' ids a user may have put in `waive=`."""

import hypothesis
import numpy as np

import tensorfuzz


def _raises_when_long(x):
    if x.size >= 32:
        raise RuntimeError("too long")
    return 2 * x


def _doubles_in_place(x):
    x *= 2
    return x


def _ignores_strides(x):
    return 2 * x if x.flags.c_contiguous else x


KERNELS = {
    "always": lambda x: 3 * x,
    "negative": lambda x: 2 * np.abs(x),
    "long": lambda x: 2 * x * (x.size < 32),
    "raises": _raises_when_long,
    "mutates": _doubles_in_place,
    "strides": _ignores_strides,
    "shape": lambda x: 2 * x[None],
    "dtype": lambda x: 2 * x.astype(np.float64),
}


def check(name, **options):
    tensorfuzz.check(
        KERNELS[name],
        lambda x: 2 * x,
        "(n)->(n)",
        **{"target": "numpy", "name": name, "seed": 0, "max_abs": 100, "corpus": False} | options,
        settings=hypothesis.settings(max_examples=60),
    )


def finding_id(name, **options):
    try:
        check(name, **options)
    except tensorfuzz.Failure as failure:
        return failure.finding.id
    return None


def finding_ids():
    return {name: finding_id(name) for name in KERNELS}
