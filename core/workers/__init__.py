"""The processes in which plugins run."""
