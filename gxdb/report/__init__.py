"""Stored rows as something to read."""
