"""The body of a branch or a loop, for any framework. Workers run this and scripts quote it."""

from typing import Any


def stepped(x: Any, y: Any, steps: tuple) -> Any:
    """`x` after each step in turn. A step is an operator, and a number or "y" for its operand."""
    for operator, operand in steps:
        other = y if operand == "y" else operand
        x = x + other if operator == "+" else x - other if operator == "-" else x * other
    return x
