"""Selectors: steps that choose the features to go on with."""
