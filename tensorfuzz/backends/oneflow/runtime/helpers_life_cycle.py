"""The model of the op `life_cycle`, with nn.Graph and saved state dicts."""

from typing import Any

import oneflow as flow
from oneflow import nn

from tensorfuzz.backends.life_cycle import live  # noqa: F401


class SmallModel(nn.Module):
    def __init__(self, features: int, units: int) -> None:
        super().__init__()
        self.linear = nn.Linear(features, units, bias=False)
        self.norm = nn.BatchNorm1d(units, eps=0.125, momentum=0.25)
        self.dropout = nn.Dropout(0.5)

    def forward(self, x: Any) -> Any:
        ones = flow.ones(64, device=x.device)
        return flow.tanh(self.norm(self.linear(x))) * self.dropout(ones).max()


class ModelGraph(nn.Graph):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def build(self, x: Any) -> Any:
        return self.model(x)


class Life:
    def __init__(self, weight: Any, scale: Any, shift: Any) -> None:
        self.shape, self.device, self.static = tuple(weight.shape), weight.device, False
        self.model = SmallModel(*self.shape).to(self.device)
        with flow.no_grad():
            for parameter, value in zip(self.model.parameters(), (weight.T, scale, shift)):
                parameter.copy_(value.contiguous())
        self.optimizer = flow.optim.SGD(self.model.parameters(), lr=0.125, momentum=0.5)

    def forward(self, x: Any) -> Any:
        # A graph holds for one shape and one mode.
        return (ModelGraph(self.model) if self.static else self.model)(x.contiguous()).clone()

    def optimize(self, x: Any) -> Any:
        # A graph would take the optimizer over, so this stays eager, on the shared parameters.
        self.optimizer.zero_grad()
        output = self.model(x.contiguous())
        output.square().mean().backward()
        self.optimizer.step()
        return output

    def switch(self, training: bool) -> None:
        self.model.train(training)

    def to_static(self) -> None:
        self.static = True

    def save(self, path: str, x: Any) -> None:
        flow.save(self.model.state_dict(), path)

    def load(self, path: str) -> Any:
        model = SmallModel(*self.shape).to(self.device)
        model.load_state_dict(flow.load(path))
        return model.eval()

    def state(self) -> list:
        weight, norm = self.model.linear.weight, self.model.norm
        return [weight.T, norm.weight, norm.bias, norm.running_mean, norm.running_var]
