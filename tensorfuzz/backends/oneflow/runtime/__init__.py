"""Code that runs beside oneflow, and that repro scripts quote."""
