"""`prompted-clip`: a frozen CLIP with deep prompts, and sound added to the picture.

Ahmed, Khan and Sukthankar (2024), "Enhanced Multimodal Content Moderation of Children's Videos using
Audiovisual Fusion". For a batch of B clips of F frames, C classes, and CLIP's joint width D:

    frames      -> vision branch with prompts: (B, F, D) -> mean over time: (B, D)
    sound       -> frozen encoder -> mean -> learnt projection: (B, D), added to the picture
    class names -> text branch with prompts: (C, D)
    logits = CLIP's temperature x cosine: (B, C)

Only the prompts and the projection learn.

Where the paper is silent:
- Each of the first `depth` layers has prompts of its own, which replace those of the layer before. They
  follow the start mark in text, and the patches in vision.
- The projection starts at zero, so that training starts from the picture alone.
- Zero-shot is CLIP as it is: prompts and a projection that have learnt nothing are left out.
- AdamW without weight decay, in batches of 4.

Departures:
- Sound goes through CLAP, since AudioCLIP is not on the model hub. The projection takes CLAP's 768
  values, where the paper's takes 1,024. AudioCLIP was trained to agree with CLIP, and CLAP was not.
- The epoch and the class boundaries are chosen on validation.
- Gradients are clipped to a norm of 1 (`clip_norm`), and the rate decays along a cosine (`schedule`). The
  paper names neither.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoTokenizer

from toxcurate.errors import CurateError
from toxcurate.models.encoders.audio import AudioEncoder
from toxcurate.models.encoders.cache import Cache, Tensors
from toxcurate.models.encoders.pretrained import CHECKPOINTS, EncoderName, Tuning, load_model
from toxcurate.models.encoders.video import FrameEncoder
from toxcurate.models.settings import CommaSeparated
from toxcurate.models.trainer.network import Batch, Output
from toxcurate.models.video.multimodal import ClipSettings, Multimodal
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import spelling_key
from toxcurate.text.hub import pretrained

_PROMPT_DEVIATION = 0.02  # that of CLIP's own embeddings, as they start


class PromptedClipSettings(ClipSettings):
    modalities: Annotated[tuple[Literal["audio", "video"], ...], CommaSeparated] = ("audio", "video")
    clip: EncoderName = CHECKPOINTS["clip-b16"]
    audio_encoder: EncoderName = CHECKPOINTS["clap"]
    text_tokens: int = Field(default=12, ge=0, le=64)
    text_depth: int = Field(default=12, ge=0)  # layers with prompts, up to all that the branch has
    vision_tokens: int = Field(default=12, ge=0, le=1024)
    vision_depth: int = Field(default=12, ge=0)
    template: str = Field(default="{}", pattern=r"\{\}")  # such as "a {} cartoon"
    class_texts: dict[str, str] = Field(default_factory=dict)  # words in place of a class's name
    epochs: int = Field(default=20, ge=0, le=10_000)
    batch_size: int = Field(default=4, ge=1)
    learning_rate: float = Field(default=8e-5, gt=0)
    schedule: Literal["constant", "linear", "cosine"] = "cosine"
    class_weights: float = Field(default=0, ge=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _spell_out_zero_shot(cls, values: Any) -> Any:
        if 0 not in (values.get("shots"), values.get("epochs")):
            return values
        plain = {"modalities": ["video"], "text_tokens": 0, "vision_tokens": 0}
        return values | plain | {"shots": None, "epochs": 0, "tune": False}


def make_prompts(branch: Any, depth: int, tokens: int) -> nn.Parameter:
    """(layers, tokens, width). It is empty, and frozen, for a branch without prompts."""
    shape = (min(depth, len(branch.encoder.layers)), tokens if depth else 0, branch.config.hidden_size)
    return nn.Parameter(torch.randn(shape) * _PROMPT_DEVIATION, requires_grad=bool(depth and tokens))


def put_prompts(states: Tensor, prompts: Tensor, start: int, end: int) -> Tensor:
    """`states` (batch, length, width), with `prompts` (tokens, width) in place of start:end."""
    prompts = prompts.to(states.dtype).expand(len(states), -1, -1)
    return torch.cat([states[:, :start], prompts, states[:, end:]], 1)


def run_layers(branch: Any, states: Tensor, prompts: Tensor, at: int, mask: Tensor | None = None) -> Tensor:
    """The first layer's prompts are already in `states`, from position `at`."""
    for number, layer in enumerate(branch.encoder.layers):
        if 0 < number < len(prompts):
            states = put_prompts(states, prompts[number], at, at + prompts.shape[1])
        states = layer(states, mask)
    return states


class VisionBranch(FrameEncoder):
    """CLIP's picture encoder. Without prompts it is frozen, and its features are cached."""

    def __init__(self, clip: Any, settings: PromptedClipSettings, cache: Cache) -> None:
        super().__init__(clip.vision_model, settings.clip, settings.frames, 1, cache)
        self.projection, self.width = clip.visual_projection, clip.config.projection_dim
        self.prompts = make_prompts(self.model, settings.vision_depth, settings.vision_tokens)

    def encode(self, inputs: list[Tensors]) -> Sequence[Tensor]:
        states = self.model.embeddings(self.pixels(inputs).flatten(0, 1))  # (B x F, 1 + patches, width)
        end = states.shape[1]
        if self.prompts.numel():
            states = put_prompts(states, self.prompts[0], end, end)
        states = run_layers(self.model, self.model.pre_layrnorm(states), self.prompts, end)
        frames = self.projection(self.model.post_layernorm(states[:, 0]))  # (B x F, D)
        return list(frames.unflatten(0, (len(inputs), -1)))


class TextBranch(nn.Module):
    """Gives (texts, D) for the texts that it was built with."""

    def __init__(self, clip: Any, settings: PromptedClipSettings, texts: list[str]) -> None:
        super().__init__()
        self.model, self.projection = clip.text_model, clip.text_projection
        self.prompts = make_prompts(self.model, settings.text_depth, settings.text_tokens)
        tokens = pretrained(AutoTokenizer, settings.clip)(texts, verbose=False)["input_ids"]
        ends = torch.tensor([len(ids) - 1 for ids in tokens]) + self.prompts.shape[1]
        if ends.max() >= (room := self.model.config.max_position_embeddings):
            raise CurateError(f"CLIP reads {room} tokens. Lower text_tokens, or shorten the classes' texts.")
        # Attention looks only backwards, so what pads a text cannot reach its end mark.
        ids = nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids in tokens], batch_first=True)
        self.register_buffer("ids", ids, persistent=False)
        self.register_buffer("ends", ends, persistent=False)

    def forward(self) -> Tensor:
        states = self.model.embeddings.token_embedding(self.ids)  # (texts, length, width)
        if self.prompts.numel():
            states = put_prompts(states, self.prompts[0], 1, 1)
        length = states.shape[1]
        causal = states.new_full((1, 1, length, length), -torch.inf).triu(1)
        states = run_layers(self.model, self.model.embeddings(inputs_embeds=states), self.prompts, 1, causal)
        return self.projection(self.model.final_layer_norm(states[range(len(states)), self.ends]))


class PromptedClip(Multimodal):
    settings_class = PromptedClipSettings

    def __init__(self, settings: PromptedClipSettings, recipe: Recipe) -> None:
        super().__init__(settings, recipe)
        if "video" not in settings.modalities:
            raise CurateError("prompted-clip needs video. For sound alone, use late-fusion.")
        clip = load_model(settings.clip).requires_grad_(False)
        if clip.config.model_type != "clip":
            raise CurateError(f"{settings.clip} is a {clip.config.model_type} model. Name a CLIP.")
        self.logit_scale = clip.logit_scale
        self.text = TextBranch(clip, settings, self._class_texts())
        self.encoders["video"] = VisionBranch(clip, settings, self.cache)
        if "audio" in settings.modalities:
            audio = AudioEncoder(settings.audio_encoder, Tuning("frozen"), 1, self.cache)
            self.encoders["audio"] = audio
            self.audio_projection = nn.Linear(audio.width, clip.config.projection_dim, bias=False)
            nn.init.zeros_(self.audio_projection.weight)

    @classmethod
    def pretrained_models(cls, settings: PromptedClipSettings, recipe: Recipe) -> set[str]:
        return {settings.clip, settings.audio_encoder} if "audio" in settings.modalities else {settings.clip}

    def _class_texts(self) -> list[str]:
        classes = {(task.name, spelling_key(c.name)): c for task in self.tasks for c in task.classes}
        given = {spelling_key(name): text for name, text in self.settings.class_texts.items()}
        if unknown := given.keys() - {key for _, key in classes}:
            names = ", ".join(dict.fromkeys(entry.name for entry in classes.values()))
            raise CurateError(f"class_texts names {min(unknown)!r}, but the classes are: {names}.")
        texts = (given.get(key) or entry.title or entry.name for (_, key), entry in classes.items())
        return [self.settings.template.replace("{}", text) for text in texts]

    def forward(self, batch: Batch) -> Output:
        clips = self.encoders["video"](batch["video"])[:, 0]  # (B, D)
        if "audio" in self.encoders:
            clips = clips + self.audio_projection(self.encoders["audio"](batch["audio"])[:, 0])
        classes = self.text()  # (all tasks' classes, D)
        # The classes' cosines differ by hundredths, which half precision would round away.
        with torch.autocast(clips.device.type, enabled=False):
            cosines = functional.normalize(clips.float()) @ functional.normalize(classes.float()).T
        parts = (self.logit_scale.exp() * cosines).split([len(task.classes) for task in self.tasks], 1)
        logits = {task.name: part for task, part in zip(self.tasks, parts, strict=True)}
        return Output(logits, embeddings={"CLIP": clips})
