"""Alembic's revisions, installed as `gxdb.migrations`. They are numbered from 0001, and never import the models."""
