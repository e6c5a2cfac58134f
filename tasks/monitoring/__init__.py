"""Watching a fleet's machines."""
