"""Fragments of real models. Importing this package enters them in `sketch.FRAGMENTS`."""

from tensorfuzz.programs.fragments import attention, convolution, dense, norms, plumbing, training

__all__ = ["attention", "convolution", "dense", "norms", "plumbing", "training"]
