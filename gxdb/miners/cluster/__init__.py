"""Clusterers: steps that group samples or genes without the classes."""
