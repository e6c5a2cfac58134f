"""Signals in text files and workbooks."""
