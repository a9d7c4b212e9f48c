"""Code that runs beside paddle, and that repro scripts quote."""
