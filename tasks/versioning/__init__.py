"""Data and results in DVC and git."""
