"""Each person's accuracy on gold, consistency with themselves and others, and pace."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from statistics import fmean, median

from toxcurate.annotate.answers import Judgment, standing_answers
from toxcurate.annotate.gold_set.settling import usable_gold
from toxcurate.annotate.questions import compared_questions
from toxcurate.annotate.questions.base import Question
from toxcurate.annotate.votes import Votes, independent_votes
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.options import read_day
from toxcurate.schemas.recipe import Recipe
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import everyone, overall_accuracy, phase_scores
from toxcurate.workspace.queries.assignments import VOTES, open_counts
from toxcurate.workspace.queries.judgments import clip_seconds, timing_rows

_QUICKEST_SECONDS = 1.0  # nobody reads an item and answers in less
_SHARE_TO_HEAR = 0.5  # of a clip; an answer that comes sooner was given without hearing most of it
_MAX_RUSHED_SHARE = 0.25
_MIN_CHECKS = 5  # on fewer, one slip would raise a concern


@dataclass(frozen=True)
class Quality:
    annotator: str
    role: str
    state: str
    answered: int  # pages of every kind
    transcripts: int  # those of them that were in a transcript round
    open: int
    skipped: int
    bad_clips: int
    invalid: int
    qualification_accuracy: float | None
    gold_accuracy: float | None  # on gold hidden in batches
    gold_items: int
    self_consistency: float | None  # on repeats
    repeats: int
    peer_agreement: float | None
    median_seconds: float | None
    total_seconds: float
    rushed_share: float | None
    concerns: list[str]


def marks(questions: Iterable[Question], answer: Judgment, truth: Mapping[str, str]) -> dict[Question, bool]:
    """Whether the answer is right, on each question that both have. A skip is wrong on all of the truth's."""
    return {
        one: one.name in answer.classes and one.same(answer.classes[one.name], truth[one.name])
        for one in questions
        if one.name in truth and (one.name in answer.classes or answer.outcome != "answered")
    }


def scores(recipe: Recipe, pairs: Iterable[tuple[Judgment, Mapping[str, str] | None]]) -> list[float]:
    """For each answer that can be compared with its truth, the share of the questions on which they agree."""
    questions = compared_questions(recipe)
    marked = (marks(questions, answer, truth or {}) for answer, truth in pairs)
    return [fmean(is_right.values()) for is_right in marked if is_right]


@tabular
def annotator_quality(
    workspace: Workspace,
    votes: Votes | None = None,
    *,
    after: date | str | None = None,
    before: date | str | None = None,
    out: str | Path | None = None,
) -> list[Quality]:
    """A row for each person. `out` also gets their work and hours, as a table to pay them from.

    The days `after` and `before` (UTC, both included) narrow the work and the pace, but not the accuracy.
    `votes` are the workspace's independent ones, for a caller that has read them already.
    """
    first_day = None if after is None else read_day("after", after)
    last_day = None if before is None else read_day("before", before)
    if first_day and last_day and first_day > last_day:
        raise CurateError(f"No day is from {first_day} on and up to {last_day}. Swap --after and --before.")
    recipe = workspace.recipe
    checks: dict[tuple[str, str], list[Judgment]] = defaultdict(list)
    for answer in standing_answers(workspace, ["gold", "repeat"], discarded=True):
        if answer.outcome == "answered":
            checks[answer.annotator, answer.reason].append(answer)
    repeated = {a.item for answers in checks.values() for a in answers if a.reason == "repeat"}
    first: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for answer in standing_answers(workspace, VOTES, repeated, discarded=True):
        if answer.is_vote:
            own = first[answer.annotator]
            own[answer.item] = answer.classes | own.get(answer.item, {})
    paces = _paces(workspace, first_day, last_day)
    gold = {item: entry.classes for item, entry in usable_gold(workspace).items()}
    waiting = open_counts(workspace)
    peers: dict[str, list[float]] = defaultdict(list)
    votes = votes or independent_votes(workspace)
    for task, ratings in zip(recipe.tasks, map(votes.ratings, recipe.tasks), strict=True):
        for name, share in zip(ratings.annotators, ratings.peer_agreement(), strict=True):
            if task.asked and share is not None:
                peers[name].append(share)

    qualities = []
    for person in everyone(workspace):
        pace, own = paces[person.name], first[person.name]
        on_gold = scores(recipe, ((a, gold.get(a.item)) for a in checks[person.name, "gold"]))
        on_repeats = scores(recipe, ((a, own.get(a.item)) for a in checks[person.name, "repeat"]))
        qualities.append(
            Quality(
                annotator=person.name,
                role=person.role,
                state=person.state,
                answered=pace.outcomes["answered"],
                transcripts=pace.transcripts,
                open=waiting.get(person.name, 0),
                skipped=pace.outcomes["skipped"],
                bad_clips=pace.outcomes["bad-clip"],
                invalid=pace.outcomes["invalid"],
                qualification_accuracy=overall_accuracy(phase_scores(workspace, person.name)),
                gold_accuracy=_mean(on_gold),
                gold_items=len(on_gold),
                self_consistency=_mean(on_repeats),
                repeats=len(on_repeats),
                peer_agreement=_mean(peers[person.name]),
                median_seconds=median(pace.seconds) if pace.seconds else None,
                total_seconds=pace.total_seconds,
                rushed_share=_mean(pace.rushed),
                concerns=_concerns(on_gold, on_repeats, pace.rushed, recipe.annotation.min_accuracy),
            )
        )
    if out is not None:
        _write_work(Path(out), qualities)
    return qualities


def _write_work(path: Path, qualities: Iterable[Quality]) -> None:
    from toxcurate.tables.writing import write_table_to_edit  # Tables are slow to import.

    columns = ["annotator", "role", "answered", "transcripts", "skipped", "bad_clips", "invalid"]
    rows = [
        [*(getattr(person, name) for name in columns), round(person.total_seconds / 3600, 3)]
        for person in qualities
    ]
    write_table_to_edit(path, [*columns, "hours"], rows)


@dataclass
class _Pace:
    outcomes: Counter[str] = field(default_factory=Counter)
    transcripts: int = 0
    total_seconds: float = 0
    seconds: list[float] = field(default_factory=list)  # of each answer that was timed
    rushed: list[bool] = field(default_factory=list)


def _paces(workspace: Workspace, first_day: date | None, last_day: date | None) -> dict[str, _Pace]:
    lengths = {} if workspace.recipe.modalities == ("text",) else clip_seconds(workspace)
    paces: dict[str, _Pace] = defaultdict(_Pace)
    for name, item, reason, outcome, seconds in timing_rows(workspace, first_day, last_day):
        pace = paces[name]
        pace.outcomes[outcome] += 1
        pace.transcripts += outcome == "answered" and reason == "transcript"
        pace.total_seconds += seconds or 0
        if outcome == "answered" and seconds is not None:
            pace.seconds.append(seconds)
            # Someone who answers a follow-up may know the clip already.
            to_hear = 0 if reason == "follow-up" else _SHARE_TO_HEAR * lengths.get(item, 0)
            pace.rushed.append(seconds < max(_QUICKEST_SECONDS, to_hear))
    return paces


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _concerns(on_gold: list[float], on_repeats: list[float], rushed: list[bool], least: float) -> list[str]:
    concerns = []
    if len(on_gold) >= _MIN_CHECKS and fmean(on_gold) < least:
        concerns.append(f"{fmean(on_gold):.0%} right on hidden gold")
    if len(on_repeats) >= _MIN_CHECKS and fmean(on_repeats) < least:
        concerns.append(f"{fmean(on_repeats):.0%} the same on repeats")
    if len(rushed) >= _MIN_CHECKS and fmean(rushed) > _MAX_RUSHED_SHARE:
        concerns.append(f"{fmean(rushed):.0%} of answers rushed")
    return concerns


quality = annotator_quality  # its name in `tc.annotate`
