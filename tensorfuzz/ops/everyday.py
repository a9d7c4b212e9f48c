"""The core of the catalogue, which a run too short for all of it favours."""

EVERYDAY = frozenset(
    """
    equal not_equal less less_equal greater greater_equal where astype
    add subtract multiply divide floor_divide remainder fmod pow
    sqrt rsqrt square exp log asin atan2 tanh erf
    softplus hardtanh log_sigmoid relu softmax log_softmax
    sum mean prod max sort meshgrid tile broadcast_to
    matmul linear layer_norm nll_loss
    """.split()  # noqa: SIM905
)
