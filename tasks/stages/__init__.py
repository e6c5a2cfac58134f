"""The pipeline's five stages, as functions from files to files."""
