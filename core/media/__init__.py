"""Frames and clips of sightings, made from their sources when they are asked for."""
