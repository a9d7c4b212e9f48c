"""The model of the op `life_cycle`, with Keras, tf.function and SavedModel."""

from typing import Any

import tensorflow as tf

from tensorfuzz.backends.life_cycle import live  # noqa: F401


def small_model(features: int, units: int) -> Any:
    keras = tf.keras
    x = keras.Input((features,))
    hidden = keras.layers.Dense(units, use_bias=False)(x)
    normed = keras.layers.BatchNormalization(momentum=0.75, epsilon=0.125)(hidden)
    ones = keras.ops.tile(keras.ops.ones_like(x), (1, 64))
    gain = keras.ops.max(keras.layers.Dropout(0.5)(ones), axis=1, keepdims=True)
    return keras.Model(x, keras.ops.tanh(normed) * gain)


class Life:
    def __init__(self, weight: Any, scale: Any, shift: Any) -> None:
        self.model = self.runner = small_model(*weight.shape)
        for variable, value in zip(self.model.trainable_weights, (weight, scale, shift)):
            variable.assign(value)
        self.optimizer = tf.keras.optimizers.SGD(0.125, momentum=0.5)
        self.training = True

    def forward(self, x: Any) -> Any:
        return self.runner(x, training=self.training)

    def optimize(self, x: Any) -> Any:
        with tf.GradientTape() as tape:
            output = self.forward(x)
            loss = tf.reduce_mean(tf.square(output))
        weights = self.model.trainable_weights
        self.optimizer.apply(tape.gradient(loss, weights), weights)
        return output

    def switch(self, training: bool) -> None:
        self.training = training

    def to_static(self) -> None:
        self.runner = tf.function(self.model)

    def save(self, path: str, x: Any) -> None:
        self.model.export(path, verbose=False)

    def load(self, path: str) -> Any:
        loaded = tf.saved_model.load(path)
        # The closure keeps `loaded` alive, and with it the variables.
        return lambda x: loaded.serve(x)

    def state(self) -> list:
        return [tf.convert_to_tensor(variable.value) for variable in self.model.weights]
