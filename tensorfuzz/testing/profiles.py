"""Hypothesis profiles. Hypothesis calls `register` through an entry point when it is imported."""

from __future__ import annotations

from typing import Any

_PROFILES: dict[str, dict[str, Any]] = {
    "tensorfuzz-dev": {"max_examples": 30},
    "tensorfuzz-ci": {"max_examples": 150, "derandomize": True, "database": None},
    "tensorfuzz-nightly": {"max_examples": 5000, "derandomize": False},
}


def register() -> None:
    from hypothesis import HealthCheck, errors, settings

    # Under CI the active profile is derandomized, and a child of it would repeat every night.
    parent = settings.get_profile("default")
    for name, options in _PROFILES.items():
        try:
            settings.get_profile(name)
        except errors.InvalidArgument:
            lenient = {"deadline": None, "suppress_health_check": [HealthCheck.too_slow]}
            settings.register_profile(name, parent, print_blob=True, **lenient, **options)
