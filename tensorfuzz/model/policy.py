"""What the code under test promises, and so how it is exercised and how strictly it is judged."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Policy:
    # The dtype of intermediates where the inputs are in half precision.
    accumulate: str = "float32"
    # Each step of a formula may be rounded to the inputs' dtype. Sums are still in `accumulate`.
    rounds_steps: bool
    # The reference is right on every input, so its infinities and NaNs are the true results.
    trusts_reference: bool
    # Each wrong output or gradient of a call is a failure of its own.
    separates_results: bool
    # Arguments mean what the catalogue's do: `dtype` names the result's, and masks hold no data.
    standard_arguments: bool
    # It may lack a dtype, a call form or a derivative, and say so with an exception.
    may_refuse: bool
    # It is the framework's own function, called through the backend's table of bindings.
    part_of_framework: bool
    # It must not crash even on input that has no defined result, so it is given such input too.
    survives_undefined: bool
    # It may keep state between calls. A failure that does not repeat is then laid to its own
    # earlier calls, and not to other ops that ran in the same worker.
    may_keep_state: bool
    # A call may be slow, as when a kernel compiles itself. It gets few calls, and more time each.
    may_be_slow: bool


# An op of the catalogue, as a framework implements it.
BUILT_IN = Policy(
    rounds_steps=True,
    trusts_reference=True,
    separates_results=False,
    standard_arguments=True,
    may_refuse=True,
    part_of_framework=True,
    survives_undefined=True,
    may_keep_state=False,
    may_be_slow=False,
)
# A user's function, with the user's own reference.
USER = Policy(
    rounds_steps=False,
    trusts_reference=False,
    separates_results=True,
    standard_arguments=False,
    may_refuse=False,
    part_of_framework=False,
    survives_undefined=False,
    may_keep_state=True,
    may_be_slow=True,
)
