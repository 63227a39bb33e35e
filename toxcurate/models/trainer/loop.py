"""The training loop of every network: on a CPU, a GPU, or several of either under `accelerate launch`."""

import json
import math
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import gather_object, send_to_device, set_seed
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader

from toxcurate.devices import find_device, halved_after
from toxcurate.errors import CurateError
from toxcurate.files import atomic_path
from toxcurate.models.base import UNLABELLED, History, class_numbers, held_out_numbers
from toxcurate.models.runs import CHECKPOINT, load_run
from toxcurate.models.scoring.metrics import confusion, log_loss, score
from toxcurate.models.settings import TrainingSettings
from toxcurate.progress import say, track

if TYPE_CHECKING:
    from toxcurate.models.trainer.network import Batch, Network

_BATCHES_PER_POOL = 50  # a larger pool pads less, and mixes the rows less


def length_batches(lengths: NDArray[Any], size: int, random: np.random.Generator) -> list[list[int]]:
    """Every row once, in batches of like length and in random order."""
    order, batches = random.permutation(len(lengths)), []
    for start in range(0, len(order), size * _BATCHES_PER_POOL):
        pool = order[start : start + size * _BATCHES_PER_POOL]
        pool = pool[np.argsort(lengths[pool], kind="stable")].tolist()
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    return [batches[index] for index in random.permutation(len(batches))]


def rate_factor(settings: TrainingSettings, step: int, steps: int) -> float:
    warm = round(settings.warmup * steps)
    if step < warm:
        return (step + 1) / warm
    done = (step - warm) / (steps - warm)
    factors = {"constant": 1, "linear": 1 - done, "cosine": (1 + math.cos(math.pi * done)) / 2}
    return factors[settings.schedule]


def compute_type(precision: str, device: Any) -> Any:
    """`auto` is the narrowest type that the hardware runs natively."""
    if precision == "auto" and device.type == "cuda":
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    elif precision == "auto":
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
        precision = "bf16" if native else "fp32"
    return {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}[precision]


def computing_in(dtype: Any, device: Any) -> Any:
    return nullcontext() if dtype == torch.float32 else torch.autocast(device.type, dtype)


def write_tensors(path: Path, tensors: Mapping[str, Tensor], notes: dict[str, str]) -> None:
    with atomic_path(path) as partial:
        save_file({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, partial, notes)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    with safe_open(path, "pt") as file:
        return {name: file.get_tensor(name) for name in list(file.keys())}, file.metadata() or {}


class Objective(nn.Module):
    """What training minimises: each task's weighted loss, a teacher's answers, and a network's own losses.

    As one module with the network, learnt loss weights are kept in step across devices too.
    """

    def __init__(self, network: "Network", train: pd.DataFrame) -> None:
        super().__init__()
        self.network = network
        self.labels, self.weights, self.taught = {}, {}, {}
        for task in network.tasks:
            labels = class_numbers(train, task)
            counts = np.bincount(labels[labels != UNLABELLED], minlength=len(task.classes))
            weights = counts.clip(1) ** -float(network.settings.class_weights)
            # Scaled over the whole split: scaling within a batch of two would all but cancel them.
            # Rows without a label add nothing, so this also keeps them from diluting the task's loss.
            weights *= len(labels) / max(weights @ counts, 1e-12)
            self.labels[task.name] = torch.from_numpy(labels)
            self.weights[task.name] = torch.from_numpy(weights).float()
        if network.settings.teacher:
            teacher = load_run(network.settings.teacher)
            teacher.check_can_answer(network.tasks)
            for name, probs in teacher.model.predict_proba(train).items():
                self.taught[name] = torch.from_numpy(np.log(probs.clip(1e-30))).float()

    def forward(self, batch: "Batch", rows: list[int]) -> Tensor:
        output, settings, losses = self.network(batch), self.network.settings, {}
        for name, all_labels in self.labels.items():
            logits = output.logits[name].float()
            labels, weights = all_labels[rows].to(logits.device), self.weights[name].to(logits.device)
            loss = functional.cross_entropy(
                logits, labels, weights, ignore_index=UNLABELLED, reduction="none"
            )
            losses[name] = loss.mean()
            if self.taught:  # Hinton et al. (2015); the square keeps the gradients' size as T changes
                pair = (logits, self.taught[name][rows].to(logits.device))
                own, wanted = ((side / settings.temperature).log_softmax(-1) for side in pair)
                soft = functional.kl_div(own, wanted, reduction="batchmean", log_target=True)
                losses[name] = torch.lerp(losses[name], soft * settings.temperature**2, settings.alpha)
        return self.network.combine_losses(losses) + sum(output.losses.values())


@dataclass
class TrainingProgress:
    processes: int
    step: int = 0
    loss: float = 0  # summed over this epoch's steps
    history: History = field(default_factory=list)
    best_epoch: int = 0


def _collate(network: "Network", examples: Sequence[Any], rows: list[int]) -> tuple["Batch", list[int]]:
    return network.collate([examples[row] for row in rows]), rows


class Loop:
    """Trains, and leaves the network with the weights of its best epoch on validation.

    Each step's randomness comes from the seed and the step's number, so a resumed run repeats it exactly.
    """

    def __init__(self, network: "Network", train: pd.DataFrame, validation: pd.DataFrame, run: Path) -> None:
        self.network, self.validation, self.checkpoint = network, validation, run / CHECKPOINT
        self.settings: TrainingSettings = network.settings
        # Layer drop and absent modalities leave parameters without a gradient.
        unused = DistributedDataParallelKwargs(find_unused_parameters=True)
        self.accelerator = Accelerator(cpu=find_device().kind == "cpu", kwargs_handlers=[unused])
        self.rank, self.processes = self.accelerator.process_index, self.accelerator.num_processes
        self.device = self.accelerator.device
        network.to(self.device).eval()
        with self.accelerator.main_process_first():
            self.examples = network.examples(train)
            self.held_out = network.examples(validation) if len(validation) else []
        self.lengths = np.array([network.length(example) for example in self.examples])
        self.objective = self.accelerator.prepare(Objective(network, train))
        self.optimizer = self._make_optimizer()
        self.peak_rates = [group["lr"] for group in self.optimizer.param_groups]
        self.dtype = compute_type(self.settings.precision, self.device)
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.dtype == torch.float16)
        rows_a_step = self.settings.batch_size * self.settings.accumulate * self.processes
        self.steps_an_epoch = math.ceil(len(train) / rows_a_step)
        self.progress, self.best = TrainingProgress(self.processes), dict[str, Tensor]()
        self.saved_at = time.monotonic()
        self.rows_at_once = self.settings.batch_size  # fewer, once memory has run out

    def run(self) -> History:
        if self.checkpoint.exists():
            self._resume()
        history, patience = self.progress.history, self.settings.patience or math.inf
        while len(history) < self.settings.epochs and len(history) - self.progress.best_epoch < patience:
            self._train_epoch(len(history))
            self._finish_epoch()
        if self.best:
            self.network.load_learnt_state(self.best)
        self.network.eval()
        self.accelerator.wait_for_everyone()
        return history

    def _make_optimizer(self) -> Any:
        groups = []
        for group in self.network.parameter_groups():
            trained = [parameter for parameter in group["params"] if parameter.requires_grad]
            groups.append(group | {"params": [p for p in trained if p.ndim > 1]})
            groups.append(group | {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0})
        if not (groups := [group for group in groups if group["params"]]):
            raise CurateError("These settings freeze the whole model. Unfreeze a part, or set epochs=0.")
        return torch.optim.AdamW(
            groups, self.settings.learning_rate, weight_decay=self.settings.weight_decay, fused=True
        )

    def _train_epoch(self, epoch: int) -> None:
        settings, progress = self.settings, self.progress
        random = np.random.default_rng([settings.seed, epoch])
        batches = length_batches(self.lengths, settings.batch_size, random)
        # Every process must take as many batches as the others, so the first few may come round again.
        turns = math.ceil(len(batches) / self.processes)
        own = [batches[(turn * self.processes + self.rank) % len(batches)] for turn in range(turns)]
        own = own[(progress.step - epoch * self.steps_an_epoch) * settings.accumulate :]
        self.objective.train()
        self._reseed()
        # Workers are forked, which is safe only on Linux. Any other start would have to pickle the network.
        workers = settings.workers if sys.platform == "linux" else 0
        loader = DataLoader(
            range(len(self.examples)),
            batch_sampler=own,
            collate_fn=partial(_collate, self.network, self.examples),
            num_workers=workers,
            multiprocessing_context="fork" if workers else None,
            generator=torch.Generator().manual_seed(settings.seed + epoch),
        )
        loaded = iter(loader)
        with track(f"Epoch {epoch + 1} of {settings.epochs}", len(own)) as advance:
            while step := list(islice(loaded, settings.accumulate)):
                self._step(step)
                self._reseed()
                self._save_if_due()
                advance(len(step))

    def _reseed(self) -> None:
        entropy = np.random.SeedSequence([self.settings.seed, self.progress.step, self.rank])
        set_seed(int(entropy.generate_state(1)[0]))

    def _step(self, batches: list[tuple["Batch", list[int]]]) -> None:
        factor = rate_factor(self.settings, self.progress.step, self.steps_an_epoch * self.settings.epochs)
        for group, peak in zip(self.optimizer.param_groups, self.peak_rates, strict=True):
            group["lr"] = peak * factor
        self.progress.loss += self._backward_within_memory(batches)
        if not math.isfinite(self.progress.loss):
            raise CurateError("The loss is no longer a number. Lower learning_rate, or set precision=fp32.")
        if self.settings.clip_norm:
            self.scaler.unscale_(self.optimizer)
            nn.utils.clip_grad_norm_(self.network.parameters(), self.settings.clip_norm)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad()
        self.progress.step += 1

    def _backward_within_memory(self, batches: list[tuple["Batch", list[int]]]) -> float:
        """Takes the step's batches in ever smaller parts until they fit, so a step keeps its rows."""
        while True:
            try:
                return self._backward(batches)
            except Exception as error:
                if self.processes > 1:  # the others are waiting for this one's gradients
                    raise
                largest = min(self.rows_at_once, max(len(rows) for _, rows in batches))
                self.rows_at_once = halved_after(error, largest)
            self.optimizer.zero_grad()
            self._reseed()

    def _backward(self, batches: list[tuple["Batch", list[int]]]) -> float:
        """Adds up the gradients of the batches' mean loss, and returns that loss."""
        total = 0.0
        for number, (whole, rows) in enumerate(batches, 1):
            for start in range(0, len(rows), self.rows_at_once):
                part = rows[start : start + self.rows_at_once]
                batch = whole if part == rows else _collate(self.network, self.examples, part)[0]
                with self.accelerator.no_sync(self.objective) if number < len(batches) else nullcontext():
                    with computing_in(self.dtype, self.device):
                        loss = self.objective(send_to_device(batch, self.device), part)
                    loss = loss / (len(batches) * len(rows) / len(part))
                    self.scaler.scale(loss).backward()
                total += loss.item()
        return total

    def _finish_epoch(self) -> None:
        progress = self.progress
        line = {"epoch": len(progress.history) + 1, "loss": progress.loss / self.steps_an_epoch}
        progress.history.append(line | self._validate())
        progress.loss = 0
        # The loss breaks ties, which are common while a small model still answers one class.
        ranks = [(past.get("validation", 0), -past.get("validation_loss", 0)) for past in progress.history]
        if ranks[-1] == max(ranks):
            progress.best_epoch, self.best = len(ranks), {}
            if len(self.held_out) and len(ranks) < self.settings.epochs:
                self.best = {name: t.to("cpu", copy=True) for name, t in self.network.learnt_state().items()}
        if self.rank == 0:
            say(", ".join(f"{name} {value:.4g}" for name, value in progress.history[-1].items()))

    def _validate(self) -> dict[str, float]:
        if not len(self.held_out):
            return {}
        shares = np.array_split(np.arange(len(self.held_out)), self.processes)
        with computing_in(self.dtype, self.device):
            own = self.network.predict_examples([self.held_out[row] for row in shares[self.rank].tolist()])
        parts, scores, losses = gather_object([own]), [], []
        for task in self.network.tasks:
            probs = np.concatenate([part[task.name] for part in parts])
            labels = held_out_numbers(self.validation, task)
            if (table := confusion(labels, probs.argmax(axis=1), len(task.classes))).any():
                scores.append(score(table, self.settings.metric))
                losses.append(log_loss(labels, probs))
        if not scores:
            return {}
        return {"validation": float(np.mean(scores)), "validation_loss": float(np.mean(losses))}

    def _save_if_due(self) -> None:
        if self.rank or time.monotonic() - self.saved_at < self.settings.checkpoint_seconds:
            return
        parts = {"model": self.network.learnt_state(), "best": self.best}
        parts |= {str(index): state for index, state in self.optimizer.state_dict()["state"].items()}
        tensors = {f"{part}/{name}": t for part, state in parts.items() for name, t in state.items()}
        notes = {"progress": asdict(self.progress), "scaler": self.scaler.state_dict()}
        write_tensors(self.checkpoint, tensors, {name: json.dumps(note) for name, note in notes.items()})
        self.saved_at = time.monotonic()

    def _resume(self) -> None:
        tensors, notes = read_tensors(self.checkpoint)
        self.progress = TrainingProgress(**json.loads(notes["progress"]))
        if self.progress.processes != self.processes:
            raise CurateError(
                f"This run began on {self.progress.processes} processes, and must resume on as many. "
                "Or start afresh with --overwrite."
            )
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = tensor.clone()
        self.network.load_learnt_state(parts.pop("model"))
        self.best = parts.pop("best", {})
        moments = {int(index): state for index, state in parts.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        if scaler := json.loads(notes["scaler"]):
            self.scaler.load_state_dict(scaler)
        say(f"Resuming at step {self.progress.step:,} of {self.steps_an_epoch * self.settings.epochs:,}.")
