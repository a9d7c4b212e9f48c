"""How mlx spells each op, one family a file."""
