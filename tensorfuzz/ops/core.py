"""The core of the catalogue, which a run too short for all of it favours."""

_BINARY = """
    equal not_equal less less_equal greater greater_equal
    add subtract multiply divide floor_divide remainder fmod pow atan2
"""
_OTHERS = """
    where astype sqrt rsqrt square exp log asin tanh erf
    softplus hardtanh log_sigmoid relu softmax log_softmax
    sum mean prod max sort meshgrid tile broadcast_to
    matmul linear layer_norm nll_loss
"""
# Seconds for each op's first turn. Two operands, either of them a scalar, take longer to cover.
CORE_TURNS = dict.fromkeys(_BINARY.split(), 2.2) | dict.fromkeys(_OTHERS.split(), 0.7)
