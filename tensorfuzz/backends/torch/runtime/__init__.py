"""Code that runs beside torch, and that repro scripts quote."""
