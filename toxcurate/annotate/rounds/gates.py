"""The kappa gate: a batch on which annotators agree too little holds the next one."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from toxcurate.annotate.deciding import Decider
from toxcurate.annotate.disputes import most_disputed
from toxcurate.annotate.panels import Panel
from toxcurate.annotate.state import Gate
from toxcurate.annotate.statistics import coefficients
from toxcurate.annotate.statistics.coefficients import Counts
from toxcurate.annotate.statistics.ratings import Ratings
from toxcurate.annotate.votes import independent_votes
from toxcurate.schemas.tasks import Task
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.rounds import all_rounds, end_round, last_decided

# Where nearly every rating is one class, kappa is low however careful the annotators are, and ranked
# selection leaves the last batches like that.
_MIN_TELLING_ITEMS = 10  # with a vote for another class; on fewer, each swings kappa widely
_NEARLY_ALL = 0.95  # of ratings being one class, and of pairs of annotators agreeing
_ONE_SIDED = 0.8  # of ratings being one class
_CAUSE_ITEMS = 10


def has_ended(panels: Mapping[str, Panel], number: int, decider: Decider) -> bool:
    """A few items without a clip hold nothing up. If most have none, the fault is not theirs."""
    batch = [panel for panel in panels.values() if panel.round == number]
    unfinished = [
        panel
        for panel in batch
        if panel.sendable and any(one.is_pending for one in decider.decide(panel).settlements.values())
    ]
    return all(panel.stuck for panel in unfinished) and 2 * len(unfinished) <= len(batch)


def check_gate(workspace: Workspace, panels: Mapping[str, Panel], decider: Decider) -> None:
    """Judges the newest round if it has ended, in place of any earlier verdict on it."""
    recipe, rounds = workspace.recipe, all_rounds(workspace)
    if not (rounds and has_ended(panels, number := rounds[-1].number, decider)):
        return
    # Rounds that were too small to judge are judged along with this one, so small batches evade nothing.
    names, decided = recipe.present_names, last_decided(workspace, number)
    judged = {names.get(task): decided[task] for task in sorted(decided, key=decided.__getitem__)}
    since = min(judged.get(name, 0) for name in recipe.task_names)
    # With one slot no gate is ever decided, and such rounds would pile up here.
    unjudged = independent_votes(workspace, (r.number for r in rounds if r.number > since and r.slots > 1))
    every_round = cache(lambda: independent_votes(workspace, range(1, number + 1)))

    def class_counts(task: Task) -> Counts:
        return np.bincount(every_round().ratings(task).label, minlength=len(task.classes))

    gates = []
    for task in recipe.tasks:
        ratings = unjudged.where(unjudged.rounds > judged.get(task.name, 0)).ratings(task)
        so_far = partial(class_counts, task)
        min_items = recipe.annotation.gate_min_items
        gates.append(judge(ratings, so_far, number, task.min_kappa, min_items, task.title_of))
    end_round(workspace, number, map(vars, gates))


def judge(
    ratings: Ratings,
    so_far: Callable[[], Counts],
    round_number: int,
    threshold: float,
    min_items: int,
    title_of: Callable[[str], str] = str,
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
    causes = _causes(ratings, title_of) if verdict == "failed" else {}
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


def _causes(ratings: Ratings, title_of: Callable[[str], str]) -> dict[str, list[dict[str, Any]]]:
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
    for cause in classes:
        cause["titles"] = [title_of(cause["class"]), title_of(cause["confused_with"])]
    people: list[dict[str, Any]] = [
        {
            "annotator": ratings.annotators[index],
            "agreement": agreement,
            "kappa_without": coefficients.fleiss_kappa(ratings.without(index).counts()),
        }
        for index, agreement in enumerate(ratings.peer_agreement())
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
