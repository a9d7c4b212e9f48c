from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.stateful_bindings import (
    BATCH_NORM,
    BIASED_STATISTICS,
    CONV,
    LAYER_NORM,
    LINEAR,
    recurrent,
)
from tensorfuzz.backends.tensorflow.gpu_notes import UNCHECKED_GATHER

_DROPOUT = "tf.keras.layers.Dropout(p, seed=seed, dtype=x.dtype.name)"

BINDINGS = {
    "linear_layer": LINEAR.noting(
        Lacks(
            "its input needs a batch dim",
            lambda c: c.x.ndim < 2,
            source="tf.keras.layers.Dense, Input shape",
        ),
        Lacks(
            "it needs at least one unit",
            lambda c: c.weight.shape[0] == 0,
            source="tf.keras.layers.Dense, units",
        ),
    ),
    "conv_layer": CONV.noting(
        Lacks(
            "no stride together with a dilation",
            lambda c: max(c.stride) > 1 < max(c.dilation),
            source="tf.keras.layers.Conv2D, strides",
        )
    ),
    "layer_norm_layer": LAYER_NORM,
    "batch_norm_layer": BATCH_NORM.noting(
        BIASED_STATISTICS.citing("tf.keras.layers.BatchNormalization, the formula of moving_var")
    ),
    "embedding_layer": bind(
        "run_embedding(weight, indices)",
        Lacks(
            "no padding row",
            lambda c: c.padding_idx is not None,
            source="tf.keras.layers.Embedding, signature",
        ),
        UNCHECKED_GATHER,
    ),
    "dropout": bind(f"run_dropout({_DROPOUT}, x, upstream, training)"),
    "rnn": recurrent("tf.keras.layers.SimpleRNN", options="activation=nonlinearity"),
    "gru": recurrent("tf.keras.layers.GRU"),
    "lstm": recurrent(
        "tf.keras.layers.LSTM",
        Lacks(
            "Keras' LSTM has no projection",
            lambda c: c.proj_size != 0,
            source="tf.keras.layers.LSTM, signature",
        ),
    ),
}
