"""What training minimises: each task's weighted loss, a teacher's answers, and a network's own losses."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from toxcurate.models.base import UNLABELLED, class_numbers
from toxcurate.models.runs import load_run
from toxcurate.models.trainer.trainable import Batch, Trainable


class Objective(nn.Module):
    """A network with its loss. As one module, learnt loss weights are kept in step across devices too."""

    def __init__(self, network: Trainable, train: pd.DataFrame) -> None:
        super().__init__()
        self.network = network
        self.labels, self.weights, self.taught = {}, {}, {}
        for task in network.tasks:
            labels = class_numbers(train, task)
            counts = np.bincount(labels[labels != UNLABELLED], minlength=len(task.classes))
            weights = counts.clip(1) ** -float(network.settings.class_weights)
            # Scaled over the whole split: scaling within a batch of two would all but cancel them.
            weights *= counts.sum() / max(weights @ counts, 1e-12)
            self.labels[task.name] = torch.from_numpy(labels)
            self.weights[task.name] = torch.from_numpy(weights).float()
        if network.settings.teacher:
            teacher = load_run(network.settings.teacher)
            teacher.check_can_answer(network.tasks)
            for name, probs in teacher.model.predict_proba(train).items():
                self.taught[name] = torch.from_numpy(np.log(probs.clip(1e-30))).float()

    def forward(self, batch: Batch, rows: list[int]) -> Tensor:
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
