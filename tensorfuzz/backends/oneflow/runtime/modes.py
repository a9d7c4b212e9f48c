"""OneFlow's nn.Graph. `staging` says what a mode is."""

from collections.abc import Callable
from typing import Any

import oneflow as flow


def as_constant(tensor: Any) -> Callable:
    return lambda: tensor


def nn_graph(graph: Callable, examples: list, free: list[bool], trained: Any = None) -> Callable:
    class Graph(flow.nn.Graph):
        def __init__(self) -> None:
            super().__init__()
            if trained is not None:
                self.trained = trained
                self.add_optimizer(flow.optim.SGD(trained.parameters(), lr=1.0))

        def build(self, *inputs: Any) -> Any:
            function = graph(*inputs)
            return tuple(function if trained is None else function(self.trained))

    built = Graph()
    # The outputs are buffers that the next call overwrites.
    return lambda *inputs: [output.clone() for output in built(*inputs)]


def by_training(stage: Callable, _: Callable, op: Callable) -> Callable:
    """A graph gives up its gradients only to an optimizer.

    So subtract a parameter of zeros from each input: one step of SGD turns it into the gradient.
    """
    built: dict[str, Any] = {}

    def run(inputs: list, wrt: list[int], upstream: list) -> tuple:
        def with_loss(*tensors: Any) -> Callable:
            def step(shifts: Any) -> Any:
                given = list(tensors[: len(inputs)])
                for index, position in enumerate(wrt):
                    given[position] = given[position] - getattr(shifts, f"shift_{index}")
                outputs = op(*given)
                live = [y for y, g in zip(outputs, upstream) if g is not None]
                losses = [(y * g).sum() for y, g in zip(live, tensors[len(inputs) :])]
                sum(losses[1:], losses[0]).backward()
                return outputs

            return step

        if any(inputs[position].dtype != flow.float32 for position in wrt):
            raise NotImplementedError("nn.Graph's SGD steps only float32 parameters")
        if not built:
            built["shifts"] = flow.nn.Module()
            for index, position in enumerate(wrt):
                shift = flow.nn.Parameter(flow.zeros_like(inputs[position]))
                setattr(built["shifts"], f"shift_{index}", shift)
            built["graph"] = stage(with_loss, trained=built["shifts"])
        for shift in built["shifts"].parameters():
            flow.nn.init.zeros_(shift)
        outputs = built["graph"](*inputs, *(g for g in upstream if g is not None))
        return outputs, [shift.detach().clone() for shift in built["shifts"].parameters()]

    return run
