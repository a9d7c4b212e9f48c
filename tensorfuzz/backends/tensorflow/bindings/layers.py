from tensorfuzz.backends.binding import Lacks
from tensorfuzz.backends.stateful_bindings import recurrent

BINDINGS = {
    "rnn": recurrent("tf.keras.layers.SimpleRNN", options="activation=nonlinearity"),
    "gru": recurrent("tf.keras.layers.GRU"),
    "lstm": recurrent(
        "tf.keras.layers.LSTM", Lacks("Keras' LSTM has no projection", lambda c: c.proj_size != 0)
    ),
}
