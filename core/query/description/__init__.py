"""Reads who."""
