"""Describes and stores what analysis finds, for files and cameras alike."""
