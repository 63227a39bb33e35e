"""Turn YouTube videos into labelled toxicity datasets."""

import os

__version__ = "0.1.0"

# Set here because Hugging Face's libraries read them on import. The second keeps transformers from asking
# the Hub to convert a checkpoint that has no safetensors.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
os.environ.setdefault("DENO_NO_UPDATE_CHECK", "1")  # yt-dlp's JavaScript runtime
