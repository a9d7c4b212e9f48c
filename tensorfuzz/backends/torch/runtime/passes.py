"""Watching inductor's graph passes, and leaving one out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch

import torch

from tensorfuzz.backends.staging import REWRITES


@cache
def watch_rewrites() -> None:
    """Has the name of each pattern handler noted when it rewrites a graph."""
    from torch._inductor import pattern_matcher

    def noting(apply: Callable) -> Callable:
        def noted(entry: Any, *arguments: Any) -> Any:
            handler: Any = getattr(entry, "handler", None)
            name = getattr(entry, "pattern_name", None) or getattr(handler, "__name__", "pattern")
            if name == "fn":
                # The fusions of oneDNN are all closures of this name.
                name = f"mkldnn {handler.__qualname__.partition('.')[0].removeprefix('_register_')}"
            REWRITES.append(name.strip("_"))
            return apply(entry, *arguments)

        return noted

    for kind in pattern_matcher.PatternEntry.__subclasses__():
        kind.apply = noting(kind.apply)


@contextmanager
def leaving_out(name: str) -> Iterator[None]:
    """A context in which the graph pass of this name does nothing."""
    from torch._inductor.fx_passes import joint_graph, post_grad

    module = post_grad if hasattr(post_grad, name) else joint_graph
    with (
        patch.object(module, name, lambda *arguments: None),
        # The caches would give the graph that was made with the pass.
        torch._inductor.config.patch(fx_graph_cache=False),
        torch._functorch.config.patch(enable_autograd_cache=False),
    ):
        yield
