"""Groupers: steps that join features of similar rank."""
