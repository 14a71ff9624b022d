"""Tokens, roles and signed-in browsers."""
