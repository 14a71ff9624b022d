"""Cuts and chooses the crops that are described."""
