"""Deciding who labels what, and when the next batch may start."""
