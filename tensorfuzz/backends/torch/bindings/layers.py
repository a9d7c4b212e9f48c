from tensorfuzz.backends.binding import Lacks, bind
from tensorfuzz.backends.stateful_bindings import (
    BATCH_NORM,
    CONV,
    EMBEDDING,
    LAYER_NORM,
    LINEAR,
    recurrent,
)

_NEEDS_TRAINING = Lacks(
    "cuDNN has no backward pass outside training",
    lambda a: not a.training and a.derivative not in (None, "forward"),
    device="cuda",
    source="torch.nn.RNN, its error: cudnn RNN backward can only be called in training mode",
)

BINDINGS = {
    "linear_layer": LINEAR,
    "conv_layer": CONV,
    "layer_norm_layer": LAYER_NORM,
    "batch_norm_layer": BATCH_NORM,
    "embedding_layer": EMBEDDING,
    "dropout": bind("run_dropout(nn.Dropout(p), x, upstream, training, seed)"),
    "rnn": recurrent("nn.RNN", _NEEDS_TRAINING, options="nonlinearity=nonlinearity"),
    "gru": recurrent("nn.GRU", _NEEDS_TRAINING),
    "lstm": recurrent("nn.LSTM", _NEEDS_TRAINING, options="proj_size=proj_size"),
}
