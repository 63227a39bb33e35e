"""The models that listen, and cutting a long recording for any model."""
