"""Datasets as other people publish them: their tables, label spellings, clip lists and file names."""
