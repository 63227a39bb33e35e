"""The transcribe stage, and the recognisers that a source's words can come from."""
