"""Taking a model through the steps of its life. Workers run this and repro scripts quote it."""

import tempfile
from pathlib import Path
from typing import Any


def live(model: Any, steps: tuple, x: Any, other: Any) -> list:
    """What each step observed; then one last output, the parameters and the running statistics.

    `model` is a backend's `Life`. What it saves is for inference, and takes any batch size.
    """
    observed = []
    with tempfile.TemporaryDirectory(prefix="tensorfuzz-") as scratch:
        for number, step in enumerate(steps):
            if step in ("forward", "other_batch"):
                observed.append(model.forward(x if step == "forward" else other))
            elif step == "optimize":
                observed.append(model.optimize(x))
            elif step in ("train", "eval"):
                model.switch(training=step == "train")
            elif step == "to_static":
                model.to_static()
            elif step == "save":
                path = str(Path(scratch, f"model_{number}"))
                model.save(path, x)
            elif step == "load":
                loaded = model.load(path)
                observed += [loaded(x), loaded(other)]
            else:
                raise ValueError(f"Unknown step {step!r}")
    return [*observed, model.forward(x), *model.state()]
