from tensorfuzz.backends.stateful_bindings import recurrent

BINDINGS = {
    "rnn": recurrent("nn.RNN", options="nonlinearity=nonlinearity"),
    "gru": recurrent("nn.GRU"),
    "lstm": recurrent("nn.LSTM", options="proj_size=proj_size"),
}
