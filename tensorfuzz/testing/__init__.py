"""Turning the catalogue, or a corpus, into pytest tests."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tensorfuzz.testing.suites import catalogue_tests, corpus_tests

__all__ = ["catalogue_tests", "corpus_tests"]


def __getattr__(name: str) -> Any:
    # Late, because the pytest plugin lives in this package and loads in every suite.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from tensorfuzz.testing import suites

    return getattr(suites, name)
