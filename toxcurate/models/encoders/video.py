"""Uniform frames of a clip, through VideoMAE, TimeSformer, or any image encoder frame by frame."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor
from transformers import AutoConfig, AutoImageProcessor

from toxcurate.curate.media.pictures import BrowserShape, Pictures
from toxcurate.curate.media.probe import probe
from toxcurate.errors import CurateError
from toxcurate.models.encoders.base import Encoder
from toxcurate.models.encoders.cache import Cache, Tensors
from toxcurate.models.encoders.pretrained import Tuning, load_model, require_input
from toxcurate.text.hub import pretrained


def uniform_frames(path: Path, count: int) -> list[Image]:
    """The upright picture at the middle of each of `count` equal parts. A short clip repeats some."""
    times = (np.arange(count) + 0.5) * probe(path).duration / count
    with Pictures(path) as pictures:
        upright = BrowserShape(pictures.at(times[0]), pictures.pixel_aspect)
        return [upright(pictures.at(time)).to_image() for time in times]


class FrameEncoder(Encoder):
    """Reads frames as the checkpoint's own image processor prescribes."""

    caches_inputs = True

    def __init__(self, model: Any, name: str, frames: int, positions: int, cache: Cache) -> None:
        super().__init__(model, positions, cache)
        self.frames = frames
        # Named, so that results do not depend on whether torchvision is installed.
        self.processor = pretrained(AutoImageProcessor, name, backend="pil")

    def preprocessing(self) -> object:
        return self.frames, self.processor.to_json_string()

    def read(self, item: str) -> Tensors:
        images = uniform_frames(Path(item), self.frames)
        sized = self.processor(images, do_rescale=False, do_normalize=False, return_tensors="pt")
        frames = sized["pixel_values"].to(torch.uint8)  # bytes take a quarter of the cache that floats do
        return {"frames": frames.reshape(self.frames, *frames.shape[-3:])}

    def pixels(self, inputs: list[Tensors]) -> Tensor:
        """(batch, frames, 3, height, width), scaled for the model."""
        processor, pixels = self.processor, torch.stack([row["frames"] for row in inputs]).float()
        if processor.do_rescale:
            pixels *= processor.rescale_factor
        if processor.do_normalize:
            pixels -= pixels.new_tensor(processor.image_mean).view(-1, 1, 1)
            pixels /= pixels.new_tensor(processor.image_std).view(-1, 1, 1)
        return pixels


class VideoEncoder(FrameEncoder):
    def __init__(self, name: str, tuning: Tuning, frames: int, positions: int, cache: Cache) -> None:
        config = pretrained(AutoConfig, name)
        is_videomae = config.model_type == "videomae"
        if is_videomae and frames % config.tubelet_size:
            raise CurateError(
                f"{name} reads frames {config.tubelet_size} at a time. Set frames to a multiple."
            )
        # VideoMAE computes its time positions as it is built. TimeSformer stretches its learnt ones on use.
        model = load_model(name, num_frames=frames) if is_videomae else load_model(name)
        model = getattr(model, "vision_model", model)
        require_input(model, name, "video", "pixel_values")
        tuning.apply(model, name)
        super().__init__(model, name, frames, positions, cache)
        self.sees_motion = config.model_type in ("videomae", "timesformer")
        if self.sees_motion:
            model.config.num_frames = frames
        elif hasattr(config, "num_frames"):
            raise CurateError(f"{name} is not supported. Name a VideoMAE, a TimeSformer or an image encoder.")
        self.width = getattr(model.config, "hidden_size", None) or model.config.hidden_sizes[-1]

    def encode(self, inputs: list[Tensors]) -> Sequence[Tensor]:
        pixels = self.pixels(inputs)
        shown = pixels if self.sees_motion else pixels.flatten(0, 1)
        states = self.model(pixel_values=shown).last_hidden_state
        if states.ndim == 4:  # a convolutional network: (batch * frames, width, rows, columns)
            states = states.flatten(2).mT
        return list(states.reshape(len(inputs), -1, self.width))
