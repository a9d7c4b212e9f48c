"""Hypothesis strategies for tensors. Import them from `tensorfuzz.strategies`."""
