"""The gold set, and qualifying candidates on it."""
