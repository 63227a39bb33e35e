"""One module per group of commands: parse, call one library function, print."""
