"""Dividing a machine into workers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# Small workers waste less time between threads, and each costs the memory of a model.
_CORES_PER_WORKER = 4


@dataclass(frozen=True)
class Place:
    node: str
    host: str
    cores: int
    gpu: bool


def places_on(node: Mapping[str, Any], gpus: bool) -> list[Place]:
    """A worker for each GPU, and the other cores shared out evenly. `node` is as `ray.nodes` gives it."""
    cores = int(node["Resources"].get("CPU", 0))
    cards = min(int(node["Resources"].get("GPU", 0)), cores) if gpus else 0
    shares = [(min(_CORES_PER_WORKER, cores // cards), True) for _ in range(cards)]
    if rest := cores - sum(share for share, _ in shares):
        count = max(1, rest // _CORES_PER_WORKER)
        shares += [((rest + index) // count, False) for index in range(count)]
    return [Place(node["NodeID"], node["NodeManagerAddress"], *share) for share in shares]
