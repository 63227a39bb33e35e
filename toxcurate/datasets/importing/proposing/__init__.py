"""Proposing a recipe for labelled files, from the columns that the user names and the cells in them."""
