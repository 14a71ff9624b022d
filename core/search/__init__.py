"""A query to ranked sightings."""
