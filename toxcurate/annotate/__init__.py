"""From items to labels: Label Studio, rounds, agreement and consensus."""

from toxcurate.arguments import attach_public_names

__getattr__, __dir__, __all__ = attach_public_names(__name__, __file__)
