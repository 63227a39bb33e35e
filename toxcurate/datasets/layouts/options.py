"""What a user can say of the files to import."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from toxcurate.arguments import one_or_many
from toxcurate.curate.scraping.video_ids import check_site
from toxcurate.datasets.layouts.file_names import split_named
from toxcurate.errors import CurateError
from toxcurate.schemas.layout_settings import LAYOUT_FIELDS
from toxcurate.schemas.recipe import RESERVED_NAMES, Recipe
from toxcurate.tables.classes import Meanings
from toxcurate.tables.headings import heading_key, heading_words
from toxcurate.tables.votes import AnswerColumns, answer_columns

_LONGEST_NAME = 34  # leaves room for a prefix within a task's 40 characters


@dataclass(frozen=True)
class ImportOptions:
    """The options of `curate import`. A column is named by its heading."""

    text: str | None = None
    id: str | None = None
    labels: str | Iterable[str] = ()  # each `[TASK=]COLUMN,COLUMN`, as are the next three
    votes: str | Iterable[str] = ()
    counts: str | Iterable[str] = ()
    shares: str | Iterable[str] = ()
    columns: Mapping[str, str] | None = None  # the column of any other role, or "" if none has it
    keep: str | Iterable[str] = ()  # columns to carry along into exports
    labels_from: str | Path | Iterable[str | Path] = ()  # each `[TASK=]FILE`, of ids and labels
    media_root: str | Path | None = None
    label_map: Mapping[str, str] | None = None  # from `[TASK:]VALUE` to its class
    missing: str | Iterable[str] = ()  # each `[TASK:]VALUE` that is no answer
    ties: str | Iterable[str] = ()  # each `[TASK:]CLASS` that wins with just half of the votes
    orders: Mapping[str, Sequence[str]] | None = None  # by task, the classes of its one-hot lists
    split: str | None = None  # in place of the one in the files' names
    site: str | None = None  # "youtube", if the videos' ids are YouTube's

    def __post_init__(self) -> None:
        for name in ("labels", "votes", "counts", "shares", "keep", "labels_from", "missing", "ties"):
            given = () if getattr(self, name) is None else one_or_many(getattr(self, name))
            object.__setattr__(self, name, tuple(map(str, given)))
        object.__setattr__(self, "label_map", {str(a): str(b) for a, b in (self.label_map or {}).items()})
        if self.split and not split_named(self.split):
            raise CurateError(f"{self.split!r} is not a split. Use train, validation, test or trigger_test.")
        check_site(self.site)

    @property
    def named(self) -> dict[str, str]:
        """The user's heading for each role. A column of labels is among the `answers`."""
        short = {role: heading for role, heading in (("text", self.text), ("id", self.id)) if heading}
        others = (self.columns or {}).items()
        return short | {role: heading for role, heading in others if not (role == "label" and heading)}

    @property
    def answers(self) -> list[AnswerColumns]:
        labels = [*self.labels, *filter(None, [(self.columns or {}).get("label")])]
        return [
            *answer_columns("label", labels),
            *answer_columns("votes", self.votes),
            *answer_columns("counts", self.counts),
            *answer_columns("shares", self.shares),
        ]

    @property
    def kept(self) -> dict[str, str]:
        """The headings to keep, by the name that each is stored under: its letters and digits."""
        headings = [heading.strip() for entry in self.keep for heading in entry.split(",")]
        return {re.sub(r"[^0-9A-Za-z\xa1-\U0010ffff]+", "_", h).strip("_") or "kept": h for h in headings}

    @property
    def label_files(self) -> list[tuple[str | None, Path]]:
        """Each with its task, if the user has named it."""
        files: list[tuple[str | None, Path]] = []
        for entry in map(str, one_or_many(self.labels_from)):
            task, _, name = entry.partition("=")
            files.append(
                (task_name(task), Path(name)) if name and not Path(entry).exists() else (None, Path(entry))
            )
        return files

    def meanings(self, recipe: Recipe) -> Meanings:
        """The recipe's, and over them the user's."""
        renames = {**recipe.layout.label_map, **(self.label_map or {})}
        missing = [value for value in recipe.layout.missing or () if value not in (self.label_map or ())]
        return Meanings(renames, [*missing, *self.missing])

    def answers_in(self, recipe: Recipe) -> list[AnswerColumns]:
        """The user's `answers`, each under the name of the recipe's task that it is for."""
        answers = [replace(each, task=_task_for(recipe, each)) for each in self.answers]
        for one, other in combinations(answers, 2):
            if (one.task, one.shape == "label") == (other.task, other.shape == "label"):
                raise CurateError(
                    f"{one.headings[0]!r} and {other.headings[0]!r} would both be the task {one.task}. "
                    "Name each one's, as in TASK=COLUMN."
                )
        return answers


def task_name(heading: str, number: int = 1) -> str:
    """`isHate` is is_hate. A heading in another script gives way to the task's `number`."""
    name = heading if re.fullmatch("[a-z][a-z0-9_]*", heading) else "_".join(heading_words(heading))
    name = re.sub("[^a-z0-9]+", "_", name).strip("_")[:_LONGEST_NAME] or str(number)
    return f"label_{name}" if name in RESERVED_NAMES or name in LAYOUT_FIELDS or name[0].isdigit() else name


def _task_for(recipe: Recipe, columns: AnswerColumns) -> str:
    """The task that was named, or that the layout has this heading for; or else the recipe's only one."""
    layout = recipe.layout
    known = {heading_key(heading): task for task, votes in layout.votes.items() for heading in votes.headings}
    known |= {heading_key(c.heading): c.field for c in layout.columns if c.field in recipe.allowed_answers}
    name = task_name(columns.task)
    if not columns.is_task_named:
        name = known.get(heading_key(columns.headings[0]), name)
    if name in recipe.allowed_answers:
        return name
    if not columns.is_task_named and len(recipe.tasks) == 1:
        return recipe.task_names[0]
    raise CurateError(
        f"This workspace has no task {columns.task!r}, only {', '.join(recipe.task_names)}. Write "
        f"TASK={','.join(columns.headings)}, add the task to curate.toml, or name a new folder with "
        "`curate -w DIR import ...`."
    )
