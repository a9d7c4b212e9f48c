from tensorfuzz.backends.stateful_bindings import BIASED_STATISTICS, life_cycle

BINDINGS = {
    "life_cycle": life_cycle(
        BIASED_STATISTICS.citing("tf.keras.layers.BatchNormalization, the formula of moving_var")
    )
}
