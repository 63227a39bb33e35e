"""Label Studio: the server, accounts, the form, and moving assignments and answers."""
