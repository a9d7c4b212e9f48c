"""How torch spells each op, one family a file."""
