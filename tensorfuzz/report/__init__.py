"""Findings and runs, put into words and files."""
