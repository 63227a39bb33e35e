"""What the models of text, sound and picture share: their settings, and an encoder for each modality."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field
from torch import nn

from toxcurate.models.encoders.audio import AudioEncoder
from toxcurate.models.encoders.base import Encoder, Example
from toxcurate.models.encoders.cache import Cache
from toxcurate.models.encoders.pretrained import CHECKPOINTS, EncoderName, Mode, Tuning
from toxcurate.models.encoders.text import Reading, TextEncoder
from toxcurate.models.encoders.video import VideoEncoder
from toxcurate.models.settings import CommaSeparated, TrainingSettings
from toxcurate.models.trainer.network import Batch, Network
from toxcurate.schemas.recipe import Recipe

MODALITIES = ("text", "audio", "video")
# Adapters and new layers start from nothing, and barely move at a rate that suits pretrained weights.
_NEW_LAYER_BOOST = 20


class ClipSettings(TrainingSettings):
    frames: int = Field(default=16, ge=1, le=256)
    cache_gigabytes: float = Field(default=20, ge=0)  # 0: no cache


class FusionSettings(Reading, ClipSettings):
    """The presets are those of Maity et al. (2024), for both ToxVidLM and its baseline."""

    modalities: Annotated[tuple[Literal["text", "audio", "video"], ...], CommaSeparated] = ()  # the recipe's
    text_encoder: EncoderName = CHECKPOINTS["hing-roberta"]
    audio_encoder: EncoderName = CHECKPOINTS["whisper"]
    video_encoder: EncoderName = CHECKPOINTS["videomae"]
    tuning: Mode = "full"
    text_tuning: Mode | None = None  # none: as `tuning`
    audio_tuning: Mode | None = None
    video_tuning: Mode | None = None
    lora_rank: int = Field(default=8, ge=1, le=1024)
    lora_alpha: float = Field(default=16, gt=0)
    freeze_embeddings: bool = True
    dropout: float = Field(default=0.1, ge=0, lt=1)
    epochs: int = Field(default=30, ge=0, le=10_000)
    batch_size: int = Field(default=2, ge=1)
    learning_rate: float = Field(default=1e-5, gt=0)
    new_learning_rate: float | None = Field(default=None, gt=0)  # of adapters and new layers
    schedule: Literal["constant", "linear", "cosine"] = "cosine"
    class_weights: float = Field(default=0, ge=0, le=1)

    def tuning_of(self, modality: str) -> Tuning:
        return Tuning(getattr(self, f"{modality}_tuning") or self.tuning, self.lora_rank, self.lora_alpha)


class Multimodal(Network):
    """A subclass fills `encoders`. A batch then has, for each modality, what its encoder takes."""

    def __init__(self, settings: ClipSettings, recipe: Recipe) -> None:
        super().__init__(settings, recipe)
        self.cache = Cache(settings.cache_gigabytes)
        self.encoders = nn.ModuleDict()

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(name for name in MODALITIES if name in self.encoders)

    def examples(self, rows: pd.DataFrame) -> Sequence[dict[str, Example]]:
        columns = {name: self.examples_of(name, rows) for name in self.inputs}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def examples_of(self, modality: str, rows: pd.DataFrame) -> list[Example]:
        encoder: Encoder = self.encoders[modality]
        items = encoder.tokens(rows) if isinstance(encoder, TextEncoder) else rows[modality].tolist()
        return encoder.examples(items)

    def collate(self, examples: list[Any]) -> Batch:
        return {name: self.encoders[name].collate([e[name] for e in examples]) for name in self.inputs}


class Fusion(Multimodal):
    """The base of ToxVidLM and its baseline, which choose and tune their encoders alike."""

    def __init__(self, settings: FusionSettings, recipe: Recipe, positions: int) -> None:
        """Sound and picture each become `positions` vectors. Text is left to the subclass."""
        super().__init__(settings, recipe)
        self.modalities = tuple(m for m in MODALITIES if m in (settings.modalities or recipe.modalities))
        if "audio" in self.modalities:
            tuning = settings.tuning_of("audio")
            self.encoders["audio"] = AudioEncoder(settings.audio_encoder, tuning, positions, self.cache)
        if "video" in self.modalities:
            tuning, frames = settings.tuning_of("video"), settings.frames
            self.encoders["video"] = VideoEncoder(
                settings.video_encoder, tuning, frames, positions, self.cache
            )

    @classmethod
    def pretrained_models(cls, settings: FusionSettings, recipe: Recipe) -> set[str]:
        return {getattr(settings, f"{name}_encoder") for name in settings.modalities or recipe.modalities}

    def add_text_encoder(self, spare: int = 0) -> TextEncoder:
        settings = self.settings
        encoder = TextEncoder(settings.text_encoder, settings.tuning_of("text"), settings, self.cache, spare)
        if settings.freeze_embeddings:
            encoder.model.get_input_embeddings().requires_grad_(False)
        self.encoders["text"] = encoder
        return encoder

    def parameter_groups(self) -> list[dict[str, Any]]:
        settings, pretrained, new = self.settings, list[Any](), list[Any]()
        for name, parameter in self.named_parameters():
            (pretrained if name.startswith("encoders.") and ".lora_" not in name else new).append(parameter)
        as_paper = all(settings.tuning_of(name).mode == "full" for name in self.encoders)
        rate = settings.new_learning_rate or settings.learning_rate * (1 if as_paper else _NEW_LAYER_BOOST)
        return [{"params": pretrained}, {"params": new, "lr": rate}]
