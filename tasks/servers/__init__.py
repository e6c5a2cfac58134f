"""The servers that a command starts or calls."""
