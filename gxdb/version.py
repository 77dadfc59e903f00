"""The version that every run records."""

VERSION = "0.1.0"
