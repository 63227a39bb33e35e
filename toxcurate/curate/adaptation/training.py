"""Training Whisper's decoder over encodings that were made once. All of adaptation's PyTorch is here.

What is learnt is a low-rank change to each matrix (LoRA; Hu et al., 2021). That halves the work of a step,
and makes the state small enough to save often, so that a kill loses little.
"""

import io
import random
import shutil
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch.nn.functional import cross_entropy, kl_div

from toxcurate.curate.adaptation.examples import Targets, TrainingWindow
from toxcurate.curate.speech.devices import load_runtime, whisper_device
from toxcurate.curate.speech.features import log_mel
from toxcurate.curate.speech.runtime import Floats
from toxcurate.devices import explaining_lack_of_memory
from toxcurate.errors import CurateError
from toxcurate.files import atomic_path
from toxcurate.progress import say, track

_PEAK_RATE = 4e-4
_WARM_UP_STEPS = 5
_SAVE_EVERY_SECONDS = 30
# Kept as they were. The first names the alignment heads, which saving it through transformers may drop.
_COPIED_FILES = ("generation_config.json", "tokenizer.json", "vocab.json", "added_tokens.json", "merges.txt")
_RANK = 32
_ALIGNMENT_WEIGHT = 1.0  # of the alignment heads' departure from the original's, against the text's loss
# The output layer costs a third of a step. So a window's tokens compete only with those that the original
# finds likeliest somewhere in that window.
_CANDIDATES = 3000


class Learner:
    def __init__(self, targets: Targets) -> None:
        self._checkpoint = checkpoint = targets.checkpoint
        self._languages = list(targets.vocabulary.languages.values())
        self._punctuation = [targets.vocabulary.encode(mark)[0] for mark in ",.?!"]  # transcripts may lack it
        self._device = whisper_device().kind
        model = checkpoint.load_model()
        self._decoder = model.model.decoder.to(self._device, torch.float32)
        self._output = model.proj_out.to(self._device, torch.float32).weight
        self._factors: dict[str, tuple[Any, Any]] = {}
        seeded = torch.Generator().manual_seed(0)
        for name, layer in self._decoder.named_modules():
            if isinstance(layer, torch.nn.Linear) and not name.endswith("encoder_attn.k_proj"):
                down = torch.randn(_RANK, layer.in_features, generator=seeded) * layer.in_features**-0.5
                up = torch.zeros(layer.out_features, _RANK)
                down, up = (factor.to(self._device).requires_grad_() for factor in (down, up))
                self._factors[name] = down, up
                layer.register_forward_hook(partial(_add_change, down, up))
        self._parameters = [factor for pair in self._factors.values() for factor in pair]
        self._optimizer = torch.optim.AdamW(self._parameters, betas=(0.9, 0.98), weight_decay=0)
        self._projected: dict[Any, Any] = {}
        for index in {layer for layer, _ in checkpoint.alignment_heads}:
            attention = self._decoder.layers[index].encoder_attn
            for layer in (attention.q_proj, attention.k_proj):
                layer.register_forward_hook(lambda layer, _, output: self._projected.update({layer: output}))

    def prepare(self, states: Floats, prompt: list[int], text: list[int]) -> bytes:
        """A training example's file. It holds the original model's outputs, so call this before `learn`.

        `text` ends with the end token.
        """
        tokens, sound = torch.tensor(prompt + text), torch.from_numpy(states).half()
        with torch.no_grad():
            hidden, attention = self._decode(tokens, sound)
            logits = hidden @ self._output.T
        likeliest = logits[len(prompt) - 1 :, : text[-1]].log_softmax(1).amax(0)
        if set(self._punctuation).isdisjoint(text):  # or it would unlearn the stops at which items are cut
            likeliest[self._punctuation] = -torch.inf
        candidates = torch.cat([likeliest.topk(_CANDIDATES).indices.cpu(), torch.tensor(text)]).unique()
        example = {
            "sound": sound,
            "tokens": tokens,
            "candidates": candidates,
            "answers": torch.searchsorted(candidates, torch.tensor(text)),
            "attention": attention.half().cpu(),
            "languages": logits[0, self._languages].softmax(0).cpu(),
        }
        return bytes(save(example))

    def learn(self, example: Path, rate: float) -> None:
        """One optimiser step, on a file from `prepare`."""
        text, alignment, language = self._losses(example)
        loss = text + _ALIGNMENT_WEIGHT * alignment + 0.1 * language
        if not loss.isfinite():
            raise CurateError(
                f"Training {self._checkpoint.name} gave numbers that are not finite. Check the model with "
                "`curate transcribe`, or choose another."
            )
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.step()
        self._optimizer.zero_grad()

    def progress(self, step: int) -> bytes:
        buffer = io.BytesIO()
        torch.save((step, self._parameters, self._optimizer.state_dict()), buffer)
        return buffer.getvalue()

    def restore(self, path: Path) -> int:
        """Returns the number of steps taken."""
        step, parameters, optimizer = torch.load(path, self._device, weights_only=True)
        for ours, saved in zip(self._parameters, parameters, strict=True):
            ours.data.copy_(saved.data)
        self._optimizer.load_state_dict(optimizer)
        return int(step)

    def save_model(self, folder: Path) -> None:
        """The whole model with the changes merged in, in the original's precision."""
        model = self._checkpoint.load_model()
        for name, (down, up) in self._factors.items():
            weight = model.model.decoder.get_submodule(name).weight
            weight.data = (weight.float() + (up @ down).detach().cpu()).to(weight.dtype)
        try:
            model.save_pretrained(folder)
        except SafetensorError as error:
            raise CurateError(
                f"The model could not be saved in {folder.parent} ({error}). Free some space, and run the "
                "command again: finished work is kept."
            ) from error

    def _losses(self, path: Path) -> tuple[Any, Any, Any]:
        """The losses for the text, and for leaving the original's alignment and its guess of the language."""
        example = load_file(path, self._device)
        hidden, attention = self._decode(example["tokens"], example["sound"])
        logits = hidden[-len(example["answers"]) :] @ self._output[example["candidates"]].T
        languages = (self._output[self._languages] @ hidden[0]).log_softmax(0)
        return (
            cross_entropy(logits, example["answers"]),
            kl_div((attention + 1e-8).log(), example["attention"].float(), reduction="batchmean"),
            kl_div(languages, example["languages"], reduction="sum"),
        )

    def _decode(self, tokens: Any, sound: Any) -> tuple[Any, Any]:
        """For each token but the last: the decoder's output, and the mean of the heads that time words."""
        hidden = self._decoder(
            input_ids=tokens[None, :-1].to(self._device),
            encoder_hidden_states=sound[None].to(self._device, torch.float32),
            use_cache=False,
        ).last_hidden_state[0]
        heads = []
        for index, head in self._checkpoint.alignment_heads:
            attention = self._decoder.layers[index].encoder_attn
            channels = slice(head * attention.head_dim, (head + 1) * attention.head_dim)
            query, key = (self._projected[p][0, :, channels] for p in (attention.q_proj, attention.k_proj))
            heads.append((query * attention.head_dim**-0.5 @ key.T).softmax(1))
        return hidden, sum(heads) / len(heads)


def _add_change(down: Any, up: Any, _layer: Any, inputs: tuple[Any], output: Any) -> Any:
    return output + inputs[0] @ down.T @ up.T


@explaining_lack_of_memory("Adapting the transcriber")
def train(
    targets: Targets,
    examples: dict[Path, TrainingWindow],
    runtime: str,
    epochs: int,
    progress: Path,
    model: Path,
) -> None:
    """Writes the folder `model`. Each example's file, and `progress`, are used if they are there already."""
    whisper_device().announce("Adapting")
    learner = Learner(targets)
    if missing := {path: example for path, example in examples.items() if not path.exists()}:
        _prepare(learner, targets, missing, runtime)
    shuffled = random.Random(0)
    _take_steps(
        learner, [p for _ in range(epochs) for p in shuffled.sample([*examples], len(examples))], progress
    )
    with atomic_path(model) as folder:
        learner.save_model(folder)
        (folder / "generation_config.json").unlink(missing_ok=True)
        for name in _COPIED_FILES:
            if (original := targets.checkpoint.folder / name).exists():
                shutil.copyfile(original, folder / name)


def _prepare(learner: Learner, targets: Targets, examples: dict[Path, TrainingWindow], runtime: str) -> None:
    checkpoint, vocabulary = targets.checkpoint, targets.vocabulary
    encoder = load_runtime(checkpoint, runtime)
    with track("Encoding the speech", len(examples)) as advance:
        for path, example in examples.items():
            [encoding] = encoder.encode([log_mel(example.samples(), checkpoint.config["num_mel_bins"])])
            prompt, text = vocabulary.prompt(example.language), [*example.tokens, vocabulary.end]
            _write(path, learner.prepare(encoder.states(encoding), prompt, text))
            advance(1)


def _take_steps(learner: Learner, examples: Sequence[Path], progress: Path) -> None:
    done, total = learner.restore(progress) if progress.exists() else 0, len(examples)
    if done:
        say(f"Going on from step {done:,} of {total:,}.")
    saved = time.monotonic()
    with track("Learning", total) as advance:
        advance(done)
        for step in range(done, total):
            share = min((step + 1) / _WARM_UP_STEPS, 1, 1.5 * (total - step) / total)
            learner.learn(examples[step], _PEAK_RATE * share)
            advance(1)
            if step + 1 == total or time.monotonic() - saved >= _SAVE_EVERY_SECONDS:
                _write(progress, learner.progress(step + 1))
                saved = time.monotonic()


def _write(path: Path, content: bytes) -> None:
    with atomic_path(path) as unfinished:
        unfinished.write_bytes(content)
