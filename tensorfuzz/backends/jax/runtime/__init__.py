"""Code that runs beside jax, and that repro scripts quote."""
