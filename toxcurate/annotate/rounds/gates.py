"""The kappa gate: a batch on which annotators agree too little holds the next one."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from toxcurate.annotate.disputes import most_disputed
from toxcurate.annotate.rounds.panels import Panel
from toxcurate.annotate.state import Gate, failed_gates
from toxcurate.annotate.statistics import coefficients
from toxcurate.annotate.statistics.coefficients import Counts
from toxcurate.annotate.statistics.ratings import Ratings
from toxcurate.annotate.votes import independent_votes
from toxcurate.errors import CurateError
from toxcurate.schemas.tasks import Task
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import digest

# Where nearly every rating is one class, kappa is low however careful the annotators are, and ranked
# selection leaves the last batches like that.
_MIN_TELLING_ITEMS = 10  # with a vote for another class; on fewer, each swings kappa widely
_NEARLY_ALL = 0.95  # of ratings being one class, and of pairs of annotators agreeing
_ONE_SIDED = 0.8  # of ratings being one class
_CAUSE_ITEMS = 10


def has_ended(panels: Mapping[str, Panel], number: int, annotators: Sequence[str]) -> bool:
    """A few items without a clip hold nothing up. If most have none, the fault is not theirs."""
    batch = [panel for panel in panels.values() if panel.round == number]
    unfinished = [
        panel
        for panel in batch
        if panel.sendable and not (panel.is_bad_clip or panel.is_complete(annotators))
    ]
    return all(panel.stuck for panel in unfinished) and 2 * len(unfinished) <= len(batch)


def check_gate(workspace: Workspace, panels: Mapping[str, Panel], annotators: Sequence[str]) -> None:
    """Judges the newest round if it has ended, and again whenever what it was judged on changes."""
    db, recipe = workspace.db, workspace.recipe
    newest = db.execute("SELECT number, checked FROM rounds ORDER BY number DESC LIMIT 1").fetchone()
    if newest is None:
        return
    number = newest["number"]
    if not has_ended(panels, number, annotators):
        return
    batch = [panel for panel in panels.values() if panel.round == number]
    thresholds = [(task.name, task.min_kappa) for task in recipe.tasks]
    votes = [answer.judgment for panel in batch for answer in panel.votes.values()]
    checked = digest(votes, thresholds, recipe.annotation.gate_min_items)
    if checked == newest["checked"]:
        return
    db.execute("DELETE FROM gates WHERE round = ?", (number,))
    # Rounds that were too small to judge are judged along with this one, so small batches evade nothing.
    judged = dict(
        db.execute("SELECT task, max(round) FROM gates WHERE verdict != 'undecided' GROUP BY task").fetchall()
    )
    since = min(judged.get(name, 0) for name in recipe.task_names)
    # With one seat no gate is ever decided, and such rounds would pile up here.
    paired = db.execute("SELECT number FROM rounds WHERE number > ? AND seats > 1", (since,)).fetchall()
    unjudged = independent_votes(workspace, (row[0] for row in paired))
    every_round = cache(lambda: independent_votes(workspace, range(1, number + 1)))

    def class_counts(task: Task) -> Counts:
        return np.bincount(every_round().ratings(task).label, minlength=len(task.classes))

    for task in recipe.tasks:
        ratings = unjudged.where(unjudged.rounds > judged.get(task.name, 0)).ratings(task)
        so_far = partial(class_counts, task)
        gate = judge(ratings, so_far, number, task.min_kappa, recipe.annotation.gate_min_items)
        db.execute(
            "INSERT INTO gates VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                number,
                task.name,
                gate.verdict,
                gate.kappa,
                gate.threshold,
                gate.items,
                gate.reason,
                json.dumps(gate.causes),
            ),
        )
        if gate.verdict == "failed":
            db.execute(
                "UPDATE rounds SET frozen_at = coalesce(frozen_at, (SELECT max(id) FROM judgments)) "
                "WHERE number = ?",
                (number,),
            )
    db.execute("UPDATE rounds SET checked = ? WHERE number = ?", (checked, number))


def judge(
    ratings: Ratings, so_far: Callable[[], Counts], round_number: int, threshold: float, min_items: int
) -> Gate:
    """`so_far` counts the ratings of each class in every round, this one included. It is rarely needed."""
    counts = coefficients.pairable(ratings.counts())
    kappa = coefficients.fleiss_kappa(counts)
    reason: str | None
    if len(counts) < min_items:
        verdict, have = "undecided", counted(len(counts), "item has", "items have")
        reason = f"only {have} two or more answers, and the gate needs {min_items}"
    elif kappa is None:
        verdict, reason = "waived", coefficients.why_undefined(counts)
    elif round(kappa, 9) >= threshold:
        verdict, reason = "passed", None
    else:
        reason = _why_kappa_misleads(counts, so_far, threshold)
        verdict = "waived" if reason else "failed"
    causes = _causes(ratings) if verdict == "failed" else {}
    return Gate(round_number, ratings.task, verdict, kappa, threshold, len(counts), reason, causes)


def _why_kappa_misleads(counts: Counts, so_far: Callable[[], Counts], threshold: float) -> str | None:
    commonest = counts.sum(axis=0).argmax()
    share = counts[:, commonest].sum() / counts.sum()
    observed = coefficients.item_agreement(counts).mean()
    telling = np.count_nonzero(counts[:, commonest] < counts.sum(axis=1))
    if telling < min(_MIN_TELLING_ITEMS, len(counts) / 4) or min(share, observed) >= _NEARLY_ALL:
        return "nearly every rating is the same class, so kappa rests on a few stray votes"
    if share < _ONE_SIDED:
        return None
    in_campaign = so_far()
    chance = ((in_campaign / in_campaign.sum()) ** 2).sum()
    if (usual := (observed - chance) / (1 - chance)) >= threshold:
        return (
            f"{share:.0%} of its ratings are one class, and the same agreement would give kappa {usual:.2f} "
            "at the whole campaign's class shares"
        )
    return None


def _causes(ratings: Ratings) -> dict[str, list[dict[str, Any]]]:
    """Each list has the worst first."""
    counts = ratings.counts()
    mixed = coefficients.coincidences(counts)
    np.fill_diagonal(mixed, 0)
    classes: list[dict[str, Any]] = [
        {
            "class": name,
            "kappa": coefficients.fleiss_kappa(coefficients.class_counts(counts, column)),
            "confused_with": ratings.classes[int(mixed[column].argmax())],
        }
        for column, name in enumerate(ratings.classes)
        if mixed[column].any()
    ]
    people: list[dict[str, Any]] = [
        {
            "annotator": name,
            "agreement": agreement,
            "kappa_without": coefficients.fleiss_kappa(ratings.without(index).counts()),
        }
        for index, (name, agreement) in enumerate(
            zip(ratings.annotators, ratings.peer_agreement(), strict=True)
        )
        if agreement is not None
    ]
    return {
        "classes": sorted(classes, key=lambda cause: cause["kappa"]),
        "annotators": sorted(people, key=lambda cause: cause["agreement"]),
        "items": [
            {"item": dispute.item, "votes": dispute.votes[ratings.task]}
            for dispute in most_disputed([ratings], _CAUSE_ITEMS)
        ],
    }


def release_gate(workspace: Workspace, note: str | None = None, *, adjudicate: bool = False) -> list[Gate]:
    """Lets the campaign go on after a failed gate, which stays on record.

    With `adjudicate`, every item of that round on which annotators differ loses its label and goes to an
    expert, at the next `resolve` or `sync`.
    """
    with workspace.transaction() as db:
        if not (gates := failed_gates(workspace)):
            raise CurateError("No failed gate is holding the campaign. `curate status` says what is next.")
        db.execute(
            "UPDATE rounds SET released_at = strftime('%Y-%m-%dT%H:%M:%fZ'), release_note = ?, "
            "adjudicate_all = ? "
            "WHERE number = ?",
            (note, adjudicate, gates[0].round),
        )
    return gates
