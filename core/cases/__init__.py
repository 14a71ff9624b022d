"""Collections of sightings, and their export as evidence."""
