"""The models that read text."""
