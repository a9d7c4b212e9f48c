"""The model of the op `life_cycle`, with paddle.jit."""

from typing import Any

import paddle
from paddle import nn

from tensorfuzz.backends.life_cycle import live  # noqa: F401


class SmallModel(nn.Layer):
    def __init__(self, features: int, units: int) -> None:
        super().__init__()
        self.linear = nn.Linear(features, units, bias_attr=False)
        self.norm = nn.BatchNorm1D(units, momentum=0.75, epsilon=0.125)
        self.dropout = nn.Dropout(0.5)

    def forward(self, x: Any) -> Any:
        return paddle.tanh(self.norm(self.linear(x))) * self.dropout(paddle.ones([64])).max()


class Life:
    def __init__(self, weight: Any, scale: Any, shift: Any) -> None:
        self.model = SmallModel(*weight.shape)
        self.model.train()
        for parameter, value in zip(self.state(), (weight, scale, shift)):
            parameter.set_value(value.numpy())
        self.optimizer = paddle.optimizer.Momentum(0.125, 0.5, self.model.parameters())

    def forward(self, x: Any) -> Any:
        return self.model(x.contiguous())

    def optimize(self, x: Any) -> Any:
        self.optimizer.clear_grad()
        output = self.forward(x)
        output.square().mean().backward()
        self.optimizer.step()
        return output

    def switch(self, training: bool) -> None:
        (self.model.train if training else self.model.eval)()

    def to_static(self) -> None:
        self.model = paddle.jit.to_static(self.model, full_graph=True)

    def save(self, path: str, x: Any) -> None:
        paddle.jit.save(self.model, path, [paddle.static.InputSpec([None, x.shape[1]], x.dtype)])

    def load(self, path: str) -> Any:
        loaded = paddle.jit.load(path)
        return lambda x: loaded(x.contiguous())

    def state(self) -> list:
        norm = self.model.norm
        return [self.model.linear.weight, norm.weight, norm.bias, norm._mean, norm._variance]
