"""What the training loop needs of a network: its batches, its logits and the weights that it learns."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from accelerate.utils import send_to_device
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from toxcurate.errors import CurateError
from toxcurate.models.base import Model, Probabilities
from toxcurate.progress import track
from toxcurate.workspace.files import atomic_path

Batch = dict[str, Any]  # tensors, which may be nested, and anything else


@dataclass
class Output:
    logits: dict[str, Tensor]  # by task: (batch, classes)
    losses: dict[str, Tensor] = field(default_factory=dict)  # further scalars to add, already weighted


class Trainable(Model, nn.Module):
    @abstractmethod
    def examples(self, rows: pd.DataFrame) -> Sequence[Any]:
        """One example per row, in order. It is called once a split, so tokenise and fill caches here."""

    def length(self, example: Any) -> float:
        """Examples of like length share a batch, which saves padding."""
        return 0

    @abstractmethod
    def collate(self, examples: list[Any]) -> Batch:
        """Pads and stacks on the CPU. `self.training` tells whether to augment."""

    @abstractmethod
    def forward(self, batch: Batch) -> Output: ...

    def combine_losses(self, losses: dict[str, Tensor]) -> Tensor:
        """One loss from each task's."""
        return torch.stack(list(losses.values())).sum()

    def parameter_groups(self) -> list[dict[str, Any]]:
        """The optimiser's groups. One may set its own `lr`; frozen parameters are dropped from all."""
        return [{"params": list(self.parameters())}]

    def predict_examples(self, examples: Sequence[Any]) -> Probabilities:
        self.eval()
        probs = {task.name: np.zeros((len(examples), len(task.classes))) for task in self.tasks}
        order = np.argsort([self.length(example) for example in examples], kind="stable")
        with torch.no_grad(), track("Predicting", len(examples)) as advance:
            for start in range(0, len(order), self.settings.batch_size):
                chosen = order[start : start + self.settings.batch_size]
                batch = self.collate([examples[index] for index in chosen.tolist()])
                logits = self(send_to_device(batch, self.device)).logits
                for name, table in probs.items():
                    table[chosen] = logits[name].cpu().double().softmax(-1).numpy()
                advance(len(chosen))
        return probs

    @property
    def device(self) -> Any:
        return next(self.parameters()).device

    def learnt_state(self) -> dict[str, Tensor]:
        """The trainable parameters, and buffers such as running means. They are not copied."""
        stored = self.state_dict().keys()
        buffers = {name: buffer for name, buffer in self.named_buffers() if name in stored}
        return buffers | {name: p.detach() for name, p in self.named_parameters() if p.requires_grad}

    def load_learnt_state(self, state: Mapping[str, Tensor]) -> None:
        own = self.learnt_state()
        if {name: t.shape for name, t in own.items()} != {name: t.shape for name, t in state.items()}:
            raise CurateError("The saved weights do not fit this model's layers. Train the run again.")
        for name, tensor in own.items():
            tensor.copy_(state[name])


def write_tensors(path: Path, tensors: Mapping[str, Tensor], notes: dict[str, str]) -> None:
    with atomic_path(path) as partial:
        save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, partial, notes)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    with safe_open(path, "pt") as file:
        return {name: file.get_tensor(name) for name in list(file.keys())}, file.metadata() or {}
