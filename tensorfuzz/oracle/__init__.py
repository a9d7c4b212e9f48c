"""What a case should give, and whether an outcome is close enough."""
