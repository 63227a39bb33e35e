"""Turn YouTube videos into labelled toxicity datasets."""

__version__ = "0.1.0"
