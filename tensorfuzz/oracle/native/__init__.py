"""References that are written in the framework of the function under test."""
