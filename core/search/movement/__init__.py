"""Judges what people did, from their stored paths. docs/movement.md gives the rules."""
