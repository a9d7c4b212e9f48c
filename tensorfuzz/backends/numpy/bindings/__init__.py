"""How numpy spells each op, one family a file."""
