"""From windows to a trained checkpoint, keeping what is done so that a kill loses little."""

import random
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from toxcurate.curate.adaptation.examples import Example
from toxcurate.curate.adaptation.targets import Targets
from toxcurate.curate.speech.checkpoint import Checkpoint
from toxcurate.curate.speech.devices import load_runtime
from toxcurate.curate.speech.features import log_mel
from toxcurate.progress import say, track
from toxcurate.workspace.files import atomic_path

if TYPE_CHECKING:
    from toxcurate.curate.adaptation.learning import Learner

_PEAK_RATE = 4e-4
_WARM_UP_STEPS = 5
_SAVE_EVERY_SECONDS = 30


def train(
    checkpoint: Checkpoint,
    targets: Targets,
    examples: dict[Path, Example],
    *,
    runtime: str,
    epochs: int,
    progress: Path,
    model: Path,
) -> None:
    """Writes the folder `model`. Each example's file, and `progress`, are used if they are there already."""
    from toxcurate.curate.adaptation.learning import Learner

    learner = Learner(checkpoint, list(targets.vocabulary.languages.values()), targets.punctuation())
    if missing := {path: example for path, example in examples.items() if not path.exists()}:
        _prepare(learner, checkpoint, targets, missing, runtime)
    shuffled = random.Random(0)
    _take_steps(
        learner, [p for _ in range(epochs) for p in shuffled.sample([*examples], len(examples))], progress
    )
    with atomic_path(model) as folder:
        learner.save_model(folder)
        targets.tokenizer.save_pretrained(folder)
        # As it was: it names the alignment heads, and saving it through transformers may drop entries.
        generation = "generation_config.json"
        (folder / generation).unlink(missing_ok=True)
        if (checkpoint.folder / generation).exists():
            shutil.copyfile(checkpoint.folder / generation, folder / generation)


def _prepare(
    learner: "Learner", checkpoint: Checkpoint, targets: Targets, examples: dict[Path, Example], runtime: str
) -> None:
    encoder = load_runtime(checkpoint, runtime)
    with track("Encoding the speech", len(examples)) as advance:
        for path, example in examples.items():
            encoding = encoder.encode(log_mel(example.samples(), checkpoint.config["num_mel_bins"]))
            text = [*example.tokens, targets.vocabulary.end]
            _write(path, learner.prepare(encoder.states(encoding), targets.prompt(example.language), text))
            advance(1)


def _take_steps(learner: "Learner", examples: Sequence[Path], progress: Path) -> None:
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
    with atomic_path(path) as partial:
        partial.write_bytes(content)
