"""`two-step`: transcribe each clip, then classify its words with any text model.

It is the baseline of Ghosh et al. (2022), "DeToxy: A Large-Scale Multimodal Dataset for Toxicity
Classification in Spoken Utterances", which transcribes with wav2vec 2.0 and classifies with BERT.

Departure: it transcribes with Whisper, as `curate transcribe` does, so it works in any of its languages.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd
from pydantic import Field, model_validator

from toxcurate.curate.speech.transcriber import Failure, Recording
from toxcurate.errors import CurateError
from toxcurate.files import file_hash, write_text
from toxcurate.models.base import History, Model, Probabilities, model_settings, pretrained_models, texts_of
from toxcurate.models.data import Data
from toxcurate.models.runs import load_run
from toxcurate.models.settings import Pretrained, Settings
from toxcurate.models.speech.long_media import transcriber_of, with_transcriber
from toxcurate.models.training import train as train_reader
from toxcurate.progress import track
from toxcurate.schemas.recipe import Recipe
from toxcurate.text.spacing import join_words

READER, TRANSCRIPTS = "text-model", "transcripts.json"
_CLIPS_BETWEEN_SAVES = 500


class TwoStepSettings(Settings):
    transcriber: Pretrained | None = None  # a Whisper checkpoint; none: the recipe's
    text_model: str = "mbert"
    text: dict[str, Any] = Field(default_factory=dict)  # the text model's own settings
    # What it learns from. Validation and test rows are always transcribed, as a new clip would be.
    train_on: Literal["text", "transcripts"] = "text"

    @model_validator(mode="after")
    def _check_text_model(self) -> Self:
        model_settings(self.text_model, self.of_text_model())
        return self

    def of_text_model(self) -> Mapping[str, Any]:
        return {"seed": self.seed, "metric": self.metric} | self.text | {"tasks": self.tasks}


class TwoStep(Model):
    settings_class = TwoStepSettings
    inputs = ("audio",)

    def __init__(self, settings: TwoStepSettings, recipe: Recipe) -> None:
        super().__init__(settings, recipe)
        self.transcripts: dict[str, str] = {}  # by the clip's hash

    @property
    def parent_runs(self) -> tuple[Path, ...]:
        return (self.reader.folder,)

    @classmethod
    def pretrained_models(cls, settings: TwoStepSettings, recipe: Recipe) -> set[str]:
        of_reader = pretrained_models(settings.text_model, settings.of_text_model(), recipe)
        return of_reader | ({settings.transcriber} if settings.transcriber else set())

    def fit(self, train: pd.DataFrame, validation: pd.DataFrame, folder: Path) -> History:
        store = folder / TRANSCRIPTS
        if store.is_file():
            self.transcripts = json.loads(store.read_bytes())
        rows = pd.concat([train, validation], ignore_index=True)
        rows["text"] = texts_of(rows)
        unread = (rows.index >= len(train)) | (rows["text"] == "") | (self.settings.train_on == "transcripts")
        rows.loc[unread, "text"] = self._transcribe(rows.loc[unread, "audio"].tolist(), store)
        texts, settings = Data(rows, self.recipe).without_media(), self.settings.of_text_model()
        self.reader = train_reader(self.settings.text_model, texts, folder / READER, settings)
        return self.reader.manifest.history

    def refit(self, rows: pd.DataFrame) -> bool:
        """The text model refits in its own training, after storing its probabilities on validation."""
        return self.reader.manifest.refitted

    def predict_proba(self, rows: pd.DataFrame) -> Probabilities:
        return self.reader.raw_proba(rows[["id"]].assign(text=self._transcribe(rows["audio"].tolist())))

    def _transcribe(self, clips: list[str], store: Path | None = None) -> list[str]:
        keys = [file_hash(Path(clip)) for clip in clips]
        clip_of = dict(zip(keys, map(Path, clips), strict=True))
        if new := {key: clip for key, clip in clip_of.items() if key not in self.transcripts}:
            transcriber = transcriber_of(with_transcriber(self.recipe, self.settings.transcriber))
            recordings = (Recording(key, path, self.recipe.language) for key, path in new.items())
            with track("Transcribing", len(new)) as advance:
                for count, result in enumerate(transcriber.transcribe(recordings), 1):
                    if isinstance(result, Failure):
                        raise CurateError(f"Cannot transcribe {new[result.key]}. {result.detail}")
                    self.transcripts[result.key] = join_words(result.words)
                    if store and count % _CLIPS_BETWEEN_SAVES in (0, len(new) % _CLIPS_BETWEEN_SAVES):
                        write_text(store, json.dumps(self.transcripts))
                    advance(1)
        return [self.transcripts[key] for key in keys]

    def save(self, folder: Path) -> None:
        """The text model is saved already. The transcripts were for resuming, and must not travel with it."""
        (folder / TRANSCRIPTS).unlink(missing_ok=True)

    def restore(self, folder: Path) -> None:
        self.reader = load_run(folder / READER)
