"""Predictors: steps that call a sample's class."""
