"""Tells which sightings are probably one person, by clothing, time and place. It never looks at a head or face."""
