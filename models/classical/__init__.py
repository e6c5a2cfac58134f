"""The published methods and rivals that need no torch."""
