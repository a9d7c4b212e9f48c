"""What kind of step each of PyTorch's ATen ops is."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from tensorfuzz.oracle.native.tape import Kind
from tensorfuzz.oracle.rules.sums import axes_of, in_rows
from tensorfuzz_strategies.numerics import Array

_NAMES = {
    Kind.MOVE: """
        abs alias cat clamp clamp_max clamp_min clone constant_pad_nd copy copysign detach
        diag_embed diagonal_backward diagonal_scatter embedding eye fill flip fmax fmin full
        full_like gather hardtanh hardtanh_backward im2col index index_copy index_fill index_select
        lift_fresh lift_fresh_copy masked_fill masked_scatter masked_select maximum minimum
        nan_to_num neg new_full new_ones new_zeros ones ones_like pixel_shuffle pixel_unshuffle
        relu repeat repeat_interleave resize roll scalar_tensor scatter select_backward
        select_scatter set sgn sign slice_backward slice_scatter squeeze stack t take threshold
        threshold_backward transpose tril triu unsafe_split unsafe_split_with_sizes unsafe_view
        unsqueeze where zero zeros zeros_like efficientzerotensor as_strided index_put to_copy
        reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d upsample_nearest2d
        new_zeros_with_same_feature_meta empty empty_like empty_strided new_empty new_empty_strided
    """,
    Kind.SELECT: """
        amax amin aminmax argmax argmin cummax cummin kthvalue max median min sort topk
        adaptive_max_pool2d adaptive_max_pool3d max_pool2d_with_indices max_pool3d_with_indices
    """,
    Kind.PRODUCT: "arange div linspace mul reciprocal rsqrt sqrt",
    Kind.NEAR_ONE: "acosh asinh atanh erfc expm1 log1p sigmoid sinh tanh",
    Kind.SUM: """
        adaptive_avg_pool2d adaptive_avg_pool2d_backward addbmm addmm addmv avg_pool2d
        avg_pool2d_backward avg_pool3d avg_pool3d_backward baddbmm bmm convolution
        convolution_backward cumsum dot mean mm mv nansum sum trace upsample_bilinear2d
        upsample_linear1d
    """,
    Kind.SCATTER: """
        col2im embedding_dense_backward index_add max_pool2d_with_indices_backward scatter_add
        unfold_backward
    """,
    Kind.SOFTMAX: "safe_softmax softmax",
    Kind.LOG_SOFTMAX: "log_softmax",
    Kind.JUMP: "ceil floor floor_divide round trunc",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
# These hide steps that can cancel, so the recorder takes PyTorch's own decomposition of them.
_FUSED = re.compile(
    r"norm|loss|entropy|softmax_backward|^(var|std|dist|logsumexp|logaddexp|lerp|addc|euclidean)"
    r"|^(gelu|silu|mish|elu|celu|glu|softplus|log_sigmoid|hardswish|hardsigmoid|logit|prelu)"
)


@cache
def name_of(op: Any) -> str:
    """The same for an op's overloads and its in-place form."""
    return str(op.__name__).partition(".")[0].strip("_")


@cache
def is_fused(op: Any) -> bool:
    return op.namespace == "aten" and bool(_FUSED.search(name_of(op)))


@cache
def _usual_kind(op: Any) -> Kind:
    if op.is_view:
        return Kind.MOVE
    usual = Kind.POINTWISE if torch.Tag.pointwise in op.tags else Kind.OTHER
    return _KINDS.get(name_of(op), usual) if op.namespace in ("aten", "prims") else Kind.OTHER


def kind_of(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Kind:
    name = name_of(op)
    if kwargs.get("reduce") or (name == "index_put" and args[3:] and args[3]):
        return Kind.SCATTER
    return Kind.JUMP if kwargs.get("rounding_mode") else _usual_kind(op)


def _factors(*operands: Array) -> list[Array]:
    left, right = operands[-2:]
    return [left, np.swapaxes(right, -1, -2) if right.ndim > 1 else right]


def rows_of(op: Any, args: Sequence[Any]) -> Callable[..., Sequence[Array]] | None:
    """For `Step.rows`."""
    name = name_of(op)
    if name in ("sum", "mean", "nansum", "cumsum"):
        axis = args[1] if args[1:] and args[1] != [] else None
        return lambda x, *out: [in_rows(x, axes_of(x, axis))]
    is_product = name in ("mm", "bmm", "addmm", "baddbmm", "mv", "addmv", "dot")
    return _factors if is_product and not op.__name__.endswith(".out") else None
