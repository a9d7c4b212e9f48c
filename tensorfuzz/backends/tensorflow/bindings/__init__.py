"""How tensorflow spells each op, one family a file."""
