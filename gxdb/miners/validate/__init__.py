"""Validators: ways to hold samples out."""
