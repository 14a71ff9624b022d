"""Ordering sightings for a query."""
