"""The catalogue, one family of ops a module."""
