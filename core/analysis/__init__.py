"""Frames to tracks and views. It runs in workers, and knows no store."""
