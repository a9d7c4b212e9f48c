"""How paddle spells each op, one family a file."""
