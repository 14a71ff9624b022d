"""Words to ranked sightings."""
