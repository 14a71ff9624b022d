"""Looks after a store: erasure, retention, backups, checks and describing again."""
