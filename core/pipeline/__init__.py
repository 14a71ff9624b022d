"""Frames to sightings."""
