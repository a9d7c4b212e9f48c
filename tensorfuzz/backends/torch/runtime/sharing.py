"""Sharing a process with the user's own PyTorch code."""

import torch


def after_fork() -> None:
    # OpenMP's threads do not survive a fork, and a parallel kernel would wait for them.
    torch.set_num_threads(1)
