"""Sharing a process with the user's own NumPy code."""


def after_fork() -> None:
    """NumPy needs no repair. That this exists says that it survives a fork."""
