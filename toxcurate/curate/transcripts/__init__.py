"""Where a source's words come from, other than Whisper with the recipe's settings."""
