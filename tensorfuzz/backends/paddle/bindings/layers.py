from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.paddle.bindings.normalization import BINDINGS as FUNCTIONS
from tensorfuzz.backends.stateful_bindings import (
    BATCH_NORM,
    BIASED_STATISTICS,
    CONV,
    EMBEDDING,
    LAYER_NORM,
    LINEAR,
    recurrent,
)

BINDINGS = {
    "linear_layer": LINEAR,
    "conv_layer": CONV,
    "layer_norm_layer": LAYER_NORM.noting(
        *FUNCTIONS["layer_norm"].notes,
        Lacks(
            "its input needs two dims", lambda a: a.x.ndim < 2, source="paddle.nn.LayerNorm, Shape"
        ),
    ),
    "batch_norm_layer": BATCH_NORM.noting(
        BIASED_STATISTICS.citing("paddle.nn.BatchNorm1D, the formula of moving_variance")
    ),
    "embedding_layer": EMBEDDING.noting(*FUNCTIONS["embedding"].notes),
    "dropout": bind("run_dropout(p, x, upstream, training, seed)"),
    "rnn": recurrent("nn.SimpleRNN", options="activation=nonlinearity"),
    "gru": recurrent("nn.GRU"),
    "lstm": recurrent("nn.LSTM", options="proj_size=proj_size"),
}
