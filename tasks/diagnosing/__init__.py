"""Diagnosing files from the command line."""
