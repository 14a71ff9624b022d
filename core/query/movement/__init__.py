"""Reads what someone did."""
