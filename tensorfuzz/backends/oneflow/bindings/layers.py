from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.stateful_bindings import (
    BATCH_NORM,
    CONV,
    EMBEDDING,
    LAYER_NORM,
    LINEAR,
    recurrent,
)

BINDINGS = {
    "linear_layer": LINEAR.noting(
        Lacks(
            "its input needs a batch dim", lambda c: c.x.ndim < 2, source="oneflow.nn.Linear, Shape"
        )
    ),
    "conv_layer": CONV,
    "layer_norm_layer": LAYER_NORM.noting(
        Lacks(
            "its input needs a batch dim",
            lambda c: c.x.ndim <= c.dims,
            source="oneflow.nn.LayerNorm, Shape",
        )
    ),
    "batch_norm_layer": BATCH_NORM,
    "embedding_layer": EMBEDDING,
    "dropout": bind("run_dropout(nn.Dropout(p), x, upstream, training, seed)"),
    "rnn": recurrent("nn.RNN", options="nonlinearity=nonlinearity"),
    "gru": recurrent("nn.GRU"),
    "lstm": recurrent("nn.LSTM", options="proj_size=proj_size"),
}
