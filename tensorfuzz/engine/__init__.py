"""Search, shrink and replay. The engine prints nothing."""
