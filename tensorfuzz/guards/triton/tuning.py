"""Running a chosen configuration of each autotuned kernel, in place of the fastest."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorfuzz.guards.triton.patching import Patches, first_cause

# What the autotuner takes to mean that a configuration does not suit a kernel or a device.
_UNSUITED = ("OutOfResources", "CompileTimeAssertionFailure", "PTXASError", "StaticAssertion")


class Tuning:
    """Each kernel runs with its configuration number `config`, counted round."""

    def __init__(self, patches: Patches, config: int) -> None:
        from triton.runtime.autotuner import Autotuner

        self._config = config
        # The most configurations that a kernel had, and by kernel the one that ran.
        self.count = 1
        self.chosen: dict[str, str] = {}
        patches.wrap(Autotuner, "run", self._run)

    def _run(self, run: Callable[..., Any], tuner: Any, *args: Any, **kwargs: Any) -> Any:
        configs = _distinct_configs(tuner, args, kwargs)
        self.count, start = max(self.count, len(configs)), self._config % len(configs)
        turns = list(configs.items())[start:] + list(configs.items())[:start]
        for words, config in turns:
            if len(configs) > 1:
                self.chosen[tuner.base_fn.__name__] = words
            try:
                with Patches() as patches:
                    patches.put(tuner, "configs", [config])
                    return run(tuner, *args, **kwargs)
            except Exception as error:
                if config is turns[-1][1] or type(first_cause(error)).__name__ not in _UNSUITED:
                    raise


def _distinct_configs(tuner: Any, args: tuple, kwargs: dict) -> dict[str, Any]:
    """By their words. To the interpreter, warps and stages matter only as a kernel's arguments."""
    kernel, configs = tuner, tuner.configs
    while hasattr(kernel.fn, "fn"):
        kernel = kernel.fn
    is_interpreted = type(kernel).__name__ == "InterpretedFunction"
    if len(configs) > 1:
        tuner.nargs = dict(zip(tuner.arg_names, args))
        configs = tuner.prune_configs(kwargs)
    distinct: dict[str, Any] = {}
    for config in configs:
        settings = config.all_kwargs().items()
        shown = (f"{k}={v}" for k, v in settings if not is_interpreted or k in tuner.arg_names)
        distinct.setdefault(", ".join(shown), config)
    return distinct
