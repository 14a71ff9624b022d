"""Scores the candidates, and says which are likely."""
