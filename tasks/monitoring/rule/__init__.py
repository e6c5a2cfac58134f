"""The alarm rule: from a point's readings, in order of time, to its state."""
