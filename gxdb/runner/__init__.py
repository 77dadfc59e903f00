"""Runs a recipe on a dataset: checks it, draws the folds, refits every step in each, and scores the result."""
