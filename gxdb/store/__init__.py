"""Rows to datasets, and results to rows. This is the only code that writes the tables."""
