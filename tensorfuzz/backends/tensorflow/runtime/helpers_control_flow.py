"""What the bindings of branches and loops call."""

from tensorfuzz.backends.control_flow import stepped  # noqa: F401
