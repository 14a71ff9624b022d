"""Reads when."""
