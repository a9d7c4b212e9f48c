"""Code that runs beside tensorflow, and that repro scripts quote."""
