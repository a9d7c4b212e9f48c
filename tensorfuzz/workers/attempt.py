"""One try at a guarded call, under given conditions."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from tensorfuzz.guards.guard import Guard
from tensorfuzz.guards.triton.readiness import may_use_triton, triton_refusals
from tensorfuzz.guards.triton.scope import TritonScope, spread_out


class Attempt:
    """`request` is a call's "guard". docs/corpus.md lists the `conditions`."""

    def __init__(
        self, runtime: Mapping[str, Any], request: Mapping[str, Any], **conditions: Any
    ) -> None:
        self._request, self.conditions = request, conditions
        is_users, self._spreads = request["is_users"], conditions.get("spread", False)
        allocating = is_users and not conditions.get("resizes")
        self.guard = Guard(
            runtime["bytes_of"],
            runtime["tensor_in"],
            runtime["allocating"] if allocating else None,
            conditions.get("poison"),
            conditions.get("only"),
        )
        self._may_use_triton = is_users and "torch" in runtime and may_use_triton()
        self.triton: TritonScope | None = None

    def storage(self, storage: Any, position: int, view: Any) -> Any:
        return self.guard.place(storage, self._request["names"][position], *_axes_and_index(view))

    def array(self, array: Any, position: int, view: Any) -> Any:
        name = self._request["names"][position]
        return self.guard.place_array(array, name, *_axes_and_index(view))

    def view(self, tensor: Any) -> Any:
        return spread_out(tensor) if self._spreads else tensor

    def calling(self) -> contextlib.AbstractContextManager[None]:
        is_plain = not (self._may_use_triton or self._spreads)
        return self.guard.calling() if is_plain else self._calling_kernels()

    @contextlib.contextmanager
    def _calling_kernels(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if self._may_use_triton:
                config, order = self.conditions.get("config", 0), self.conditions.get("order")
                tracks = self._request["thorough"] and not self.conditions
                scope = TritonScope(
                    self.guard.gap_masks(), config, order, tracks, triton_refusals()
                )
                self.triton = stack.enter_context(scope)
            # A tensor with the strides of a spread one would take gigabytes to poison.
            if not self._spreads:
                stack.enter_context(self.guard.calling())
            yield

    @property
    def watch(self) -> Any:
        """The watch on Triton's interpreter, if that has run a kernel."""
        watch = self.triton and self.triton.watch
        return watch if watch and watch.launches else None

    @property
    def configs(self) -> int:
        return self.triton.tuning.count if self.triton else 1

    def seen(self) -> dict[str, Any]:
        """The fields of an `Observed`, once the call has been made."""
        chosen = self.triton.tuning.chosen if self.triton else {}
        has_launched = self.watch or chosen or (self.triton and self.triton.has_compiled_launch)
        return {
            "faults": (self.watch.faults if self.watch else {}) | self.guard.faults(),
            "conditions": self.conditions | ({"triton": True} if has_launched else {}),
            "configuration": "; ".join(f"{kernel}: {words}" for kernel, words in chosen.items()),
        }


def _axes_and_index(view: Any) -> tuple[Any, Any]:
    return (view[0], tuple(slice(*span) for span in view[1])) if view else (None, None)
