"""Learns an attribute from examples, and applies it to what is stored."""
