"""The base of every model that is trained by gradient descent."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from accelerate.utils import send_to_device
from numpy.typing import NDArray
from torch import Tensor, nn

from toxcurate.devices import Device, explaining_lack_of_memory, find_device, in_batches
from toxcurate.errors import CurateError
from toxcurate.models.base import UNLABELLED, History, Model, Probabilities, changed_weights, class_numbers
from toxcurate.models.runs import WEIGHTS
from toxcurate.models.settings import Settings, TrainingSettings
from toxcurate.models.trainer.loop import Loop, read_tensors, write_tensors
from toxcurate.progress import track

Batch = dict[str, Any]  # tensors, which may be nested, and anything else
_VALUES_SAMPLED = 256  # of each frozen tensor, for its fingerprint


@dataclass
class Output:
    logits: dict[str, Tensor]  # by task: (batch, classes)
    losses: dict[str, Tensor] = field(default_factory=dict)  # further scalars to add, already weighted
    embeddings: dict[str, Tensor] = field(default_factory=dict)  # to plot, by layer: (batch, width)


class Network(Model, nn.Module):
    """A subclass builds its layers in `__init__`, and writes `inputs`, `examples`, `collate` and `forward`.

    Parameters with `requires_grad=False` are neither optimised nor saved: `__init__` must build them again.
    """

    settings_class: ClassVar[type[Settings]] = TrainingSettings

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
        """Joins the tasks' losses into the one that is minimised."""
        return torch.stack(list(losses.values())).sum()

    def parameter_groups(self) -> list[dict[str, Any]]:
        """The optimiser's groups. One may set its own `lr`; frozen parameters are dropped from all."""
        return [{"params": list(self.parameters())}]

    def prepare(self, train: pd.DataFrame) -> None:
        """Called once before training, and not on loading: the place to set starting weights."""

    @property
    def parent_runs(self) -> tuple[Path, ...]:
        return (Path(self.settings.teacher),) if self.settings.teacher else ()

    @property
    def runs_on(self) -> Device:
        return find_device()

    def fit(self, train: pd.DataFrame, validation: pd.DataFrame, folder: Path) -> History:
        labelled = np.any([class_numbers(train, task) != UNLABELLED for task in self.tasks], axis=0)
        if labelled.any() and not self.settings.teacher:  # a teacher answers for the other rows too
            train = train[labelled].reset_index(drop=True)
        self.prepare(train)
        return Loop(self, train, validation, folder).run() if self.settings.epochs else []

    @explaining_lack_of_memory("Predicting")
    def predict_proba(self, rows: pd.DataFrame) -> Probabilities:
        return self.predict_examples(self._examples_to_answer(rows))

    def predict_examples(self, examples: Sequence[Any]) -> Probabilities:
        probs = {task.name: np.zeros((len(examples), len(task.classes))) for task in self.tasks}
        for chosen, output in self._outputs(examples):
            for name, table in probs.items():
                table[chosen] = output.logits[name].cpu().double().softmax(-1).numpy()
        return probs

    @explaining_lack_of_memory("Predicting")
    def embeddings(self, rows: pd.DataFrame) -> dict[str, NDArray[np.float32]]:
        found: dict[str, NDArray[np.float32]] = {}
        for chosen, output in self._outputs(self._examples_to_answer(rows)):
            for layer, vectors in output.embeddings.items():
                table = found.setdefault(layer, np.empty((len(rows), vectors.shape[1]), np.float32))
                table[chosen] = vectors.cpu().float().numpy()
        return found

    def _examples_to_answer(self, rows: pd.DataFrame) -> Sequence[Any]:
        if self.device.type != self.runs_on.kind:
            self.to(self.runs_on.kind)
        self.eval()
        return self.examples(rows) if len(rows) else []

    def _outputs(self, examples: Sequence[Any]) -> Iterator[tuple[Sequence[int], Output]]:
        """Each batch's places among the examples, and what the network makes of it."""

        def answer(chosen: Sequence[int]) -> Any:
            batch = self.collate([examples[index] for index in chosen])
            with torch.no_grad():
                return self(send_to_device(batch, self.device))

        self.eval()
        order = np.argsort([self.length(example) for example in examples], kind="stable").tolist()
        with track("Predicting", len(examples)) as advance:
            for chosen, output in in_batches(answer, order, self.settings.batch_size):
                yield chosen, output
                advance(len(chosen))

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

    def save(self, folder: Path) -> None:
        write_tensors(folder / WEIGHTS, self.learnt_state(), {"frozen": self._frozen_fingerprint()})

    def restore(self, folder: Path) -> None:
        state, notes = read_tensors(folder / WEIGHTS)
        self.load_learnt_state(state)
        if notes.get("frozen") != self._frozen_fingerprint():
            raise changed_weights(folder)
        self.eval()

    def _frozen_fingerprint(self) -> str:
        fingerprint = hashlib.sha256()
        for parameter in self.parameters():
            if not parameter.requires_grad:
                values = parameter.detach().flatten()
                sample = values[:: max(1, len(values) // _VALUES_SAMPLED)]
                fingerprint.update(sample.cpu().bfloat16().float().numpy().tobytes())
        return fingerprint.hexdigest()
