"""Recordings: their table, and the way from files to split windows."""
