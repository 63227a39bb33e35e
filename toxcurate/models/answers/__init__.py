"""Answers to a dataset: a run's, a table's or a ready-made classifier's, all in one form."""
