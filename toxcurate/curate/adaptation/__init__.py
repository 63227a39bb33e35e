"""Fine-tuning the transcriber on a workspace's true transcripts."""

from toxcurate.curate.adaptation.pipeline import Adaptation, adapt

__all__ = ["Adaptation", "adapt"]
