"""Turn YouTube videos into labelled toxicity datasets.

After `import toxcurate as tc`, each command is a function: `tc.scrape(workspace, url)`,
`tc.annotate.sync(workspace)`. `curate import` is `tc.import_`, and `curate list items` is `tc.list_items`.
"""

import os
import sys

from toxcurate.arguments import attach_public_names

__version__ = "0.4.0"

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

# The names are listed in `__init__.pyi`.
__getattr__, __dir__, __all__ = attach_public_names(__name__, __file__)
