"""Turn YouTube videos into labelled toxicity datasets.

After `import toxcurate as tc`, each command is a function: `tc.scrape(workspace, url)`,
`tc.annotate.sync(workspace)`. `curate import` is `tc.import_`, and `curate list items` is `tc.list_items`.
"""

import os
import sys
from typing import TYPE_CHECKING

from toxcurate.lazy import load_names_lazily

if TYPE_CHECKING:
    from toxcurate import annotate, models, text
    from toxcurate.curate.adaptation import adapt
    from toxcurate.curate.cutting import cut
    from toxcurate.curate.pipeline import run
    from toxcurate.curate.scraping import scrape
    from toxcurate.curate.speech.transcriber import Failure, Recording, Transcriber
    from toxcurate.curate.transcription import transcribe
    from toxcurate.datasets.audit.files import Columns
    from toxcurate.datasets.audit_inputs import audit, audit_files
    from toxcurate.datasets.exporting import export
    from toxcurate.datasets.importing import import_files as import_
    from toxcurate.datasets.reading import read_dataset
    from toxcurate.datasets.rehydrate import rehydrate, workspace_for
    from toxcurate.errors import CurateError
    from toxcurate.models.base import Model, list_models, presets, trust_models
    from toxcurate.models.comparing import compare
    from toxcurate.models.compression import compress
    from toxcurate.models.data import Data
    from toxcurate.models.evaluation import evaluate
    from toxcurate.models.grid import run_grid as grid
    from toxcurate.models.prediction import predict, predict_texts
    from toxcurate.models.runs import Run
    from toxcurate.models.settings import Settings
    from toxcurate.models.training import train, train_repeatedly
    from toxcurate.options import CompressOptions, ExportOptions, ImportOptions, ScrapeOptions
    from toxcurate.schemas.recipe import Recipe
    from toxcurate.schemas.records import Item, Outcome, Source, Span, Word
    from toxcurate.tables import text_encoding
    from toxcurate.workflows.backup import backup
    from toxcurate.workflows.demo import demo
    from toxcurate.workflows.doctor import doctor
    from toxcurate.workflows.editing import edit
    from toxcurate.workflows.forget import forget
    from toxcurate.workflows.listing import list_items, list_judgments, list_labels, list_sources, list_words
    from toxcurate.workflows.report import write_report as report
    from toxcurate.workflows.review import review
    from toxcurate.workflows.searching import search
    from toxcurate.workflows.status import Status, status
    from toxcurate.workspace import Workspace, init

__all__ = [
    "Columns",
    "CompressOptions",
    "CurateError",
    "Data",
    "ExportOptions",
    "Failure",
    "ImportOptions",
    "Item",
    "Model",
    "Outcome",
    "Recipe",
    "Recording",
    "Run",
    "ScrapeOptions",
    "Settings",
    "Source",
    "Span",
    "Status",
    "Transcriber",
    "Word",
    "Workspace",
    "adapt",
    "annotate",
    "audit",
    "audit_files",
    "backup",
    "compare",
    "compress",
    "cut",
    "demo",
    "doctor",
    "edit",
    "evaluate",
    "export",
    "forget",
    "grid",
    "import_",
    "init",
    "list_items",
    "list_judgments",
    "list_labels",
    "list_models",
    "list_sources",
    "list_words",
    "models",
    "predict",
    "predict_texts",
    "presets",
    "read_dataset",
    "rehydrate",
    "report",
    "review",
    "run",
    "scrape",
    "search",
    "status",
    "text",
    "text_encoding",
    "train",
    "train_repeatedly",
    "transcribe",
    "trust_models",
    "workspace_for",
]
load_names_lazily(__name__)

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
