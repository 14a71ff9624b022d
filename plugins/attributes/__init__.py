"""Describing a view of a person."""
