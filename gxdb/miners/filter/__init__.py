"""Filters: steps that drop features or samples before any ranking."""
