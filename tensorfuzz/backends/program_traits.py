"""What a mode offers to programs of many ops."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Stage:
    """A part of a compiler, and the mode's options that tell whether it is to blame.

    It is if the failure goes away under them. With `is_enough` the options stop the compiler after
    this part, which is then to blame if the failure stays. One with no options takes all the rest.
    """

    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    is_enough: bool = False


@dataclass(frozen=True, kw_only=True)
class ProgramTraits:
    # Sets of options that programs are also built with.
    options: tuple[Mapping[str, Any], ...] = ()
    # The option that freezes weights. The runtime's `as_parameter` then makes the constants.
    freezing: str | None = None
    # The options with which one function takes other shapes, strides and Python scalars.
    recompiles: Mapping[str, Any] | None = None
    # A statement can write in place, if the framework's eager code can.
    writes: bool = True
    # Ops whose operator means something else in this mode, so that the function is called.
    no_operators: tuple[str, ...] = ()
    # Kinds of derivative besides the mode's own.
    nested: tuple[str, ...] = ()
    # Matches the exceptions with which the mode declines a program, besides its own `lacks`.
    lacks: str | None = None
    # In the order in which they are tried.
    stages: tuple[Stage, ...] = ()


ONNX_STAGES = (
    Stage("the converter or a kernel", {"optimization": "DISABLE_ALL"}, is_enough=True),
    Stage("onnxruntime's basic optimisations", {"optimization": "ENABLE_BASIC"}, is_enough=True),
    Stage("onnxruntime's extended fusions", {"optimization": "ENABLE_EXTENDED"}, is_enough=True),
    Stage("onnxruntime's layout optimisations"),
)
OPENVINO_STAGES = (
    Stage("OpenVINO's Snippets, which fuse ops", {"SNIPPETS_MODE": "DISABLE"}),
    Stage("the converter or a kernel"),
)
