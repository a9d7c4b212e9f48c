"""The ops of the catalogue that programs treat as alike."""

from __future__ import annotations


def _ops(names: str) -> frozenset[str]:
    return frozenset(names.split())


SLICES = _ops("getitem narrow split chunk array_split unstack")
TRANSPOSES = _ops("permute_dims swapaxes moveaxis matrix_transpose")
RESHAPES = _ops(
    "reshape view flatten unflatten expand_dims squeeze atleast_1d atleast_2d atleast_3d"
)
VIEWS = (
    SLICES
    | TRANSPOSES
    | RESHAPES
    | _ops("broadcast_to broadcast_arrays diagonal sliding_window_view as_strided view_dtype")
)
# Each gives its first operand with a part replaced. A framework without writes has only these.
UPDATES = _ops("setitem slice_scatter select_scatter diagonal_scatter dynamic_update_slice")
ARITHMETIC = _ops("add subtract multiply negative")
PRODUCTS = _ops("matmul bmm linear addmm")
JOINS = _ops("concat stack")
CONSTANTS = _ops("zeros ones full zeros_like ones_like full_like arange eye asarray")
CONSTANTS |= _ops("new_zeros new_ones new_full")
# These may have operands of two float dtypes.
PROMOTING = _ops("type_promotion result_type")
# The shape of the result depends on values, which a graph cannot follow.
VALUE_SIZED = _ops(
    "nonzero argwhere masked_select compress unique_consecutive bincount "
    "segment_max segment_mean segment_min segment_sum"
)
# Each makes a module as it runs, which a tracer refuses, and with it the whole of a shared graph.
LAYERS = _ops("linear_layer conv_layer layer_norm_layer embedding_layer rnn gru lstm")
# On small integers these round nothing, in whichever order they are worked out.
WHOLE = ARITHMETIC | _ops("abs square sum cumulative_sum matmul bmm arange astype cond while_loop")
# The sign of a zero decides their result.
SIGNED_ZERO = _ops("copysign signbit atan2 angle view_dtype")
# Besides elementwise ops: those that give a row-major result if their operands are row-major.
ROW_MAJOR = CONSTANTS | _ops("copy tile concat stack flip matmul sum cumulative_sum")
