"""What every encoder does: a row's text or clip to a fixed number of vectors, through the cache."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from toxcurate.files import digest, file_hash
from toxcurate.models.encoders.cache import Cache, Tensors
from toxcurate.progress import say, track

_CACHE_FORMAT = 1  # raise it whenever `read` or `encode` gives other values than before
_PLACE_AND_VERSION = ("_name_or_path", "transformers_version")


@dataclass(frozen=True)
class Example:
    item: Any  # a clip's path, or a text's tokens
    key: str | None = None  # in the cache


class Encoder(nn.Module, ABC):
    """Call `examples` once a split, `collate` once a batch, and then the module: (batch, positions, width).

    A frozen encoder's features are cached. One that learns has its inputs cached, if they are slow to read.
    """

    caches_inputs: ClassVar[bool] = False
    width: int

    def __init__(self, model: Any, positions: int, cache: Cache) -> None:
        super().__init__()
        self.model, self.positions, self.cache = model, positions, cache

    @abstractmethod
    def read(self, item: Any) -> Tensors:
        """The model's input for one row, on the CPU."""

    @abstractmethod
    def encode(self, inputs: list[Tensors]) -> Sequence[Tensor]:
        """Each row's (length, width), without padding."""

    @abstractmethod
    def preprocessing(self) -> object:
        """Everything that decides what `read` makes of an item, as JSON-like values."""

    def content(self, item: Any) -> object:
        return file_hash(Path(item))

    @property
    def frozen(self) -> bool:
        return not any(parameter.requires_grad for parameter in self.parameters())

    def train(self, mode: bool = True) -> Self:
        super().train(mode and not self.frozen)
        return self

    def examples(self, items: Sequence[Any]) -> list[Example]:
        """During training, whatever the cache lacks is made now and stored."""
        if not (self.cache.is_open and (self.frozen or self.caches_inputs)):
            return [Example(item) for item in items]
        examples = [Example(item, digest(self._identity, self.content(item))) for item in items]
        missing = {e.key: e.item for e in examples if e.key and not self.cache.claim(e.key)}
        with track("Caching " + ("features" if self.frozen else "frames"), len(missing)) as advance:
            for key, item in missing.items():
                entry = self.read(item)
                if not self.cache.write(key, {"features": self._features(entry)} if self.frozen else entry):
                    say(
                        f"There is no room in {self.cache.folder}, so some rows are encoded in every epoch. "
                        "Raise cache_gigabytes, or put --out on a larger disk."
                    )
                    break
                advance(1)
        return examples

    def collate(self, examples: list[Example]) -> list[Tensors]:
        # Validation collates under autocast, which would narrow a preprocessor's own arithmetic.
        with torch.autocast("cpu", enabled=False):
            return [(e.key and self.cache.read(e.key)) or self.read(e.item) for e in examples]

    def forward(self, batch: list[Tensors]) -> Tensor:
        if not self.frozen:
            return torch.stack([self._resize(states) for states in self.encode(batch)])
        return torch.stack([row["features"] if "features" in row else self._features(row) for row in batch])

    def _features(self, row: Tensors) -> Tensor:
        """Alone, in full precision and with the random state put back, so that the cache changes nothing."""
        device = next(self.parameters()).device
        with torch.no_grad(), torch.autocast(device.type, enabled=False), torch.random.fork_rng([]):
            return self._resize(self.encode([{name: t.to(device) for name, t in row.items()}])[0])

    def _resize(self, states: Tensor) -> Tensor:
        """(length, width) to (positions, width), by averaging neighbours.

        This is adaptive average pooling, which Apple's GPU refuses unless one size divides the other.
        """
        edges, places = torch.arange(self.positions + 1)[:, None] * len(states), torch.arange(len(states))
        inside = (edges[:-1] < (places + 1) * self.positions) & (places * self.positions < edges[1:])
        shares = (inside / inside.sum(1, keepdim=True)).to(states.device)  # (positions, length)
        with torch.autocast(states.device.type, enabled=False):
            return shares @ states.float()

    @cached_property
    def _identity(self) -> str:
        """A digest of the encoder for cache keys. It hashes the weights, as a name may be reused."""
        if not self.frozen:
            return digest(_CACHE_FORMAT, self.preprocessing())
        weights = hashlib.sha256()
        for tensor in self.state_dict().values():
            weights.update(tensor.cpu().contiguous().numpy())
        config = {k: repr(v) for k, v in self.model.config.to_dict().items() if k not in _PLACE_AND_VERSION}
        parts = (type(self).__name__, self.preprocessing(), self.positions, config, weights.hexdigest())
        return digest(_CACHE_FORMAT, *parts)
