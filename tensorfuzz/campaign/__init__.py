"""Many ops and targets under one budget."""
