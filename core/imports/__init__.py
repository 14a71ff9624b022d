"""Indexes files, photos, uploads and watched folders."""
