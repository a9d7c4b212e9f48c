"""Sharing a process with the user's own PyTorch code."""

import torch


def import_lazy_modules() -> None:
    """Autograd imports these on first use, which would cost each restarted worker a second."""
    import torch._dynamo
    import torch.fx.experimental.symbolic_shapes  # noqa: F401


def after_fork() -> None:
    # OpenMP's threads do not survive a fork, and a parallel kernel would wait for them.
    torch.set_num_threads(1)
