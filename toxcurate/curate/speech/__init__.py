"""Speech to words with times: one policy over a thin Whisper runtime."""
