"""What the report says of each task: its classes, agreement by batch, and who confuses what."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from toxcurate.annotate.agreement import TaskAgreement, measure, measure_rounds
from toxcurate.annotate.answers import class_reader
from toxcurate.annotate.pairs import PairAgreement, pair_agreement
from toxcurate.annotate.prevalence import Prevalence, prevalence
from toxcurate.annotate.state import Gate, all_gates
from toxcurate.annotate.votes import Votes
from toxcurate.schemas.tasks import Task
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.counts import count_labels_by

MOST_PAIRS = 10


@dataclass(frozen=True)
class Batch:
    agreement: TaskAgreement
    gate: Gate | None  # None until the round has ended


@dataclass(frozen=True)
class TaskReport:
    task: Task
    prevalence: dict[str, Prevalence]  # by class; empty without a random sample
    agreement: TaskAgreement
    batches: list[Batch]
    confusion: list[list[int]]  # of all pairs of annotators together, each pair taken both ways round
    pairs: list[PairAgreement]  # the `MOST_PAIRS` that agree least
    pair_count: int


def class_balance(workspace: Workspace) -> dict[str, dict[str, int]]:
    """Labels by task or feature, and by class, with the classes that no label has."""
    read = class_reader(workspace.recipe)
    found: Counter[tuple[str, str]] = Counter()
    for stored, count in count_labels_by(workspace, "classes").items():
        found.update(dict.fromkeys(read(stored).items(), count))
    allowed = workspace.recipe.allowed_answers
    return {question: {name: found[question, name] for name in allowed[question]} for question in allowed}


def task_reports(workspace: Workspace, votes: Votes) -> list[TaskReport]:
    by_round, estimates = measure_rounds(votes, workspace.recipe.tasks), prevalence(workspace)
    gates: dict[tuple[int | None, str], Gate] = {(g.round, g.task): g for g in all_gates(workspace)}
    reports = []
    for task in workspace.recipe.tasks:
        ratings = votes.ratings(task)
        pairs = pair_agreement(ratings)
        pooled = sum((np.array(p.confusion) for p in pairs), np.zeros((len(task.classes),) * 2, dtype=int))
        pairs.sort(key=lambda pair: 1 if pair.cohen_kappa is None else pair.cohen_kappa)
        reports.append(
            TaskReport(
                task=task,
                prevalence={e.name: e for e in estimates if e.task == task.name and e.share is not None},
                agreement=measure(ratings),
                batches=[Batch(a, gates.get((a.round, a.task))) for a in by_round if a.task == task.name],
                confusion=(pooled + pooled.T).tolist(),
                pairs=pairs[:MOST_PAIRS],
                pair_count=len(pairs),
            )
        )
    return reports
