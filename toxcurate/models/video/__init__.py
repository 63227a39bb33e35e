"""The models that read text, sound and picture together."""
