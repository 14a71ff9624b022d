"""Finds the people in one photo."""
