"""Normalising, romanising, word-level language tags and the quick n-gram classifier."""
