"""How jax spells each op, one family a file."""
