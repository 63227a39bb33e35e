"""`late-fusion`: each modality on its own, joined just before the answer.

The baseline of Maity et al. (2024), "ToxVidLM", Figure 3 and Table 2, which follows Das et al. (2023),
"HateMM". For a batch of B:

    text, sound, picture -> an encoder each -> mean: (B, width) -> dense layers each: (B, hidden)
    concatenated: (B, modalities x hidden) -> a linear head per task

Where the paper is silent: the mean leaves padding out, and each modality has two dense layers of 128.

Departures:
- The paper trains one task at a time, as `tasks=NAME` does. With several, their losses are added.
- As for `toxvidlm`: frozen word embeddings, choices made on validation, and optional LoRA and context.
"""

import torch
from pydantic import Field
from torch import nn

from toxcurate.models.trainer.network import Batch, Output
from toxcurate.models.video.multimodal import Fusion, FusionSettings
from toxcurate.schemas.recipe import Recipe


class LateFusionSettings(FusionSettings):
    hidden: int = Field(default=128, ge=1, le=16_384)


class LateFusion(Fusion):
    settings_class = LateFusionSettings

    def __init__(self, settings: LateFusionSettings, recipe: Recipe) -> None:
        super().__init__(settings, recipe, positions=1)
        if "text" in self.modalities:
            self.add_text_encoder()
        hidden = settings.hidden
        self.dense = nn.ModuleDict()
        for name in self.inputs:
            first, second = nn.Linear(self.encoders[name].width, hidden), nn.Linear(hidden, hidden)
            self.dense[name] = nn.Sequential(
                first, nn.ReLU(), nn.Dropout(settings.dropout), second, nn.ReLU()
            )
        self.heads = nn.ModuleList(nn.Linear(hidden * len(self.inputs), len(t.classes)) for t in self.tasks)

    def forward(self, batch: Batch) -> Output:
        means = {name: self.encoders[name](batch[name])[:, 0] for name in self.inputs}  # each (B, width)
        joined = torch.cat([self.dense[name](mean) for name, mean in means.items()], 1)
        logits = {task.name: head(joined) for task, head in zip(self.tasks, self.heads, strict=True)}
        return Output(logits, embeddings={"Joined modalities": joined})
