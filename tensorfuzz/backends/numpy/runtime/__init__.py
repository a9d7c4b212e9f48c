"""Code that runs beside numpy, and that repro scripts quote."""
