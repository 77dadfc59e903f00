"""Transforms: steps that change the values."""
