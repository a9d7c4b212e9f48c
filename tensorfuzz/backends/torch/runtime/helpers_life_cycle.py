"""The model of the op `life_cycle`, with torch.compile and torch.export."""

from typing import Any

import torch
from torch import nn

from tensorfuzz.backends.life_cycle import live  # noqa: F401


class SmallModel(nn.Module):
    def __init__(self, features: int, units: int) -> None:
        super().__init__()
        self.linear = nn.Linear(features, units, bias=False)
        self.norm = nn.BatchNorm1d(units, eps=0.125, momentum=0.25)
        self.dropout = nn.Dropout(0.5)

    def forward(self, x: Any) -> Any:
        return torch.tanh(self.norm(self.linear(x))) * self.dropout(x.new_ones(64)).max()


class Life:
    def __init__(self, weight: Any, scale: Any, shift: Any) -> None:
        self.model = self.runner = SmallModel(*weight.shape).to(weight.device)
        with torch.no_grad():
            for parameter, value in zip(self.model.parameters(), (weight.T, scale, shift)):
                parameter.copy_(value)
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=0.125, momentum=0.5)

    def forward(self, x: Any) -> Any:
        return self.runner(x.contiguous())

    def optimize(self, x: Any) -> Any:
        self.optimizer.zero_grad()
        output = self.forward(x)
        output.square().mean().backward()
        self.optimizer.step()
        return output

    def switch(self, training: bool) -> None:
        self.runner.train(training)

    def to_static(self) -> None:
        # Graphs of earlier models would use up the limit on recompiling.
        torch.compiler.reset()
        self.runner = torch.compile(self.model, backend="aot_eager", fullgraph=True, dynamic=False)

    def save(self, path: str, x: Any) -> None:
        # An exported program keeps the mode that it was traced in.
        training = self.model.training
        free = ({0: torch.export.Dim.DYNAMIC},)
        program = torch.export.export(self.model.eval(), (x.contiguous(),), dynamic_shapes=free)
        self.model.train(training)
        torch.export.save(program, f"{path}.pt2")

    def load(self, path: str) -> Any:
        return torch.export.load(f"{path}.pt2").module()

    def state(self) -> list:
        weight, norm = self.model.linear.weight, self.model.norm
        return [weight.T, norm.weight, norm.bias, norm.running_mean, norm.running_var]
