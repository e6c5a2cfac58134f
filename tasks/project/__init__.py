"""A project: its folder, its configuration, and how one is made."""
