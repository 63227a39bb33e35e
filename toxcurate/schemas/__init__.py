"""The typed records, the recipe model and the built-in recipes."""
