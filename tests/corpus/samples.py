"""Findings made by hand, for the planted backend."""

from dataclasses import replace

import numpy as np

from tensorfuzz.model.case import Case, Tensor
from tensorfuzz.model.finding import Evidence, Finding, Mismatch
from tensorfuzz.model.target import Target


def finding(op="square", values=(8.0,), severity="wrong", **changes):
    """As it is, this one fails in release 1."""
    evidence = Evidence("output", 0, (0,), 8.0, 64.0, 1e-4)
    made = Finding(
        op=op,
        target=Target("planted"),
        mismatch=Mismatch("value", severity, "output[0] = 8, expected 64.", evidence),
        calls=(Case.of(op, {"x": Tensor(np.array(values, np.float32))}),),
        trigger=("floating", "symptom: none"),
        versions={"planted": "1"},
    )
    return replace(made, **changes)
