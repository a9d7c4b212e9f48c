"""How the Array API standard spells each op, one family a file."""
