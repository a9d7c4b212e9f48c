"""Where OneFlow's tensors are, and the mode `global`. `staging` says what a mode is."""

from collections.abc import Callable
from typing import Any

import oneflow as flow


def device_name(tensor: Any) -> str:
    return str(tensor.device)


def _to_global(tensor: Any, sbp: str) -> Any:
    how = flow.sbp.split(0) if sbp == "split" and tensor.ndim else flow.sbp.broadcast
    return tensor.to_global(flow.placement(tensor.device.type, [0]), how)


def as_global_constant(tensor: Any) -> Callable:
    return lambda: _to_global(tensor, "broadcast")


def on_one_rank(
    graph: Callable, examples: list, free: list[bool], sbp: str = "broadcast"
) -> Callable:
    """Inputs become global tensors: whole on every rank, or with `sbp="split"` split by rows."""
    if sbp not in ("broadcast", "split"):
        raise ValueError(f"sbp must be broadcast or split, not {sbp!r}")

    def run(*inputs: Any) -> list:
        outputs = graph(*(_to_global(x, sbp) for x in inputs))
        if not all(output.is_global for output in outputs):
            raise NotImplementedError("it gave a local tensor")
        return [output.to_global(sbp=flow.sbp.broadcast).to_local() for output in outputs]

    return run
