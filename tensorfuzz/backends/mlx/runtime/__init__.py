"""Code that runs beside mlx, and that repro scripts quote."""
