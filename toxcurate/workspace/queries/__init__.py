"""Every SQL statement, in a module per table or subject. The rest of the package calls these functions."""
