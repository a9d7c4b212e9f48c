"""The oneflow backend."""
