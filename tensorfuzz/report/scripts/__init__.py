"""Short repro scripts, written as a person would write them. `plain.py` puts the parts together."""
