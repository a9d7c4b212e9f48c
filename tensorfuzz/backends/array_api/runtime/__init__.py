"""Code that runs beside an Array API namespace, and that repro scripts quote."""
