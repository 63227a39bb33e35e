"""Turn YouTube videos into labelled toxicity datasets."""

import os
import sys

__version__ = "0.2.0"

# Every switch that keeps a dependency from phoning home. They stand here because libraries read them on
# import, and worker processes inherit them. Label Studio's are in annotate/studio/environment.py.
for _switch, _value in {
    "HF_HUB_DISABLE_TELEMETRY": "1",  # also hf_xet's transfer reports, and the hub's list of coding agents
    "DISABLE_SAFETENSORS_CONVERSION": "1",  # transformers would ask the hub to convert an old checkpoint
    "ORT_DISABLE_TELEMETRY": "1",
    "DENO_NO_UPDATE_CHECK": "1",  # yt-dlp's JavaScript runtime
    "RAY_USAGE_STATS_ENABLED": "0",
}.items():
    os.environ.setdefault(_switch, _value)

# OpenVINO has no such variable. With this module unimportable, it uses a stub that sends nothing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

# A program that imported transformers before us has had its variables read already.
if (_hub := sys.modules.get("huggingface_hub.constants")) and os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1":
    vars(_hub)["HF_HUB_DISABLE_TELEMETRY"] = True
