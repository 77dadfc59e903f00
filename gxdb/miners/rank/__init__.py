"""Rankers: steps that give every feature a score."""
