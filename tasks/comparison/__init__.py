"""Methods side by side on the same transfer tasks."""
