"""How oneflow spells each op, one family a file."""
