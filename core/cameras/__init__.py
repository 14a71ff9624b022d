"""Cameras that are analysed as they run."""
