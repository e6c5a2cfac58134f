"""Telling people how their machines are: the fleet page, and alerts."""
