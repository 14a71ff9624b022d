"""Reads where."""
