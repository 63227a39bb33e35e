"""The columns that a user names for one import. They take the place of the layout's."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from toxcurate.annotate.statistics.rating_columns import heading_words
from toxcurate.annotate.statistics.rating_shapes import DEFAULT_TASK
from toxcurate.arguments import one_or_many
from toxcurate.errors import CurateError
from toxcurate.schemas.layout_settings import LAYOUT_FIELDS, LayoutColumn, VoteColumns
from toxcurate.schemas.recipe import RESERVED_NAMES, Recipe
from toxcurate.tables import MissingColumns, heading_key, read_table

_LONGEST_NAME = 34  # leaves room for a prefix within a task's 40 characters


@dataclass(frozen=True)
class NamedColumns:
    """A task is None where the user has not named it."""

    fields: Mapping[str, str]  # the heading of each
    labels: Sequence[tuple[str | None, str]]  # task and heading
    votes: Sequence[tuple[str | None, VoteColumns]]

    @classmethod
    def of(cls, fields: Mapping[str, str], *entries: str | Iterable[str]) -> "NamedColumns":
        """`entries` are those of labels, raters, counts and shares, each as `[TASK=]COLUMN,COLUMN`."""
        fields = {{"file": "name", "id": "published_id"}.get(f, f): heading for f, heading in fields.items()}
        if unknown := fields.keys() - set(LAYOUT_FIELDS):
            raise CurateError(
                f"A column cannot hold {min(unknown)!r}. Use one of: {', '.join(LAYOUT_FIELDS)}."
            )
        labels, *shapes = (list(_parsed(given)) for given in entries)
        votes = [
            (task, VoteColumns(**{shape: headings}))
            for shape, given in zip(("raters", "counts", "shares"), shapes, strict=True)
            for task, headings in given
        ]
        if several := [task for task, headings in labels if task and len(headings) > 1]:
            raise CurateError(f"The task {several[0]} has one label. For its raters' columns, use --votes.")
        return cls(fields, [(task, heading) for task, headings in labels for heading in headings], votes)

    @property
    def task_headings(self) -> list[str]:
        return [*(heading for _, heading in self.labels), *(h for _, c in self.votes for h in c.headings)]

    def with_shares_apart(self, are_apart: Callable[[Sequence[str]], bool]) -> "NamedColumns":
        """Columns of shares that were listed together may be a task each, and not one task's classes."""
        votes: list[tuple[str | None, VoteColumns]] = []
        for task, columns in self.votes:
            if task is None and columns.shares and are_apart(columns.shares):
                votes += [(None, VoteColumns(shares=(heading,))) for heading in columns.shares]
            else:
                votes.append((task, columns))
        return replace(self, votes=votes)

    def tasks(self) -> tuple[dict[str, str], dict[str, VoteColumns]]:
        """For a new recipe, by task: the heading of its label, and the columns of its votes."""
        labels = {task_name(task or heading, n): heading for n, (task, heading) in enumerate(self.labels, 1)}
        votes = {}
        for task, columns in self.votes:
            if task is None and len(labels) == len(self.votes) == 1:
                task = next(iter(labels))
            elif task is None and len(columns.headings) > 1 and labels:
                raise CurateError(
                    f"Say which task the votes are for, as in "
                    f"{next(iter(labels))}={','.join(columns.headings)}."
                )
            votes[
                task_name(task or (columns.headings[0] if len(columns.headings) == 1 else DEFAULT_TASK))
            ] = columns
        if (len(labels), len(votes)) != (len(self.labels), len(self.votes)):
            raise CurateError("Two of the columns would be one task. Name each one's, as in TASK=COLUMN.")
        return labels, votes

    def applied_to(self, recipe: Recipe) -> Recipe:
        layout = recipe.layout
        named = self.with_shares_apart(lambda shares: {*map(task_name, shares)} <= {*recipe.task_names}).votes
        votes = layout.votes | {
            _task_for(recipe, task, columns.headings[0], alone=len(named) == 1): columns
            for task, columns in named
        }
        of_votes = {heading_key(heading) for columns in votes.values() for heading in columns.headings}
        fields = {**self.fields} | {
            _task_for(recipe, task, heading, alone=len(self.labels) == 1): heading
            for task, heading in self.labels
            if heading_key(heading) not in of_votes
        }
        if recipe.unit == "comment" and "url" in fields:
            fields["video_id"] = fields.pop("url")
        columns = [LayoutColumn(heading=heading, field=field) for field, heading in fields.items()]
        layout = layout.model_copy(update={"columns": (*columns, *layout.columns), "votes": votes})
        return recipe.model_copy(update={"layout": layout})

    def check(self, path: Path, *, with_labels: bool) -> None:
        """A misspelt heading must not let another column stand in. A file may lack some of the tasks."""
        labels = self.task_headings
        required = [[heading] for heading in self.fields.values()] + [labels] * bool(labels and with_labels)
        try:
            if required:
                read_table(path, {h: () for need in required for h in need}, required, most_rows=0)
        except MissingColumns as error:
            raise CurateError(f"{error} If its labels lie in another file, use --labels-from.") from error


def task_name(heading: str, number: int = 1) -> str:
    """`isHate` is is_hate. A heading in another script gives way to the task's `number`."""
    name = heading if re.fullmatch("[a-z][a-z0-9_]*", heading) else "_".join(heading_words(heading))
    name = re.sub("[^a-z0-9]+", "_", name).strip("_")[:_LONGEST_NAME] or str(number)
    return f"label_{name}" if name in RESERVED_NAMES or name in LAYOUT_FIELDS or name[0].isdigit() else name


def label_file(entry: str) -> tuple[str | None, Path]:
    """From `[TASK=]FILE`."""
    task, _, name = entry.partition("=")
    return (task_name(task), Path(name)) if name and not Path(entry).exists() else (None, Path(entry))


def _parsed(entries: str | Iterable[str]) -> Iterator[tuple[str | None, tuple[str, ...]]]:
    for entry in one_or_many(entries):
        task, _, listed = entry.rpartition("=")
        if not (headings := tuple(filter(None, map(str.strip, listed.split(","))))):
            raise CurateError(f"{entry!r} names no column. Write COLUMN or TASK=COLUMN.")
        yield task.strip() or None, headings


def _task_for(recipe: Recipe, task: str | None, heading: str, *, alone: bool) -> str:
    """The task that was named, or that the heading is known as; or the recipe's only one."""
    known = {heading_key(h): name for name, columns in recipe.layout.votes.items() for h in columns.headings}
    known |= {
        heading_key(c.heading): c.field for c in recipe.layout.columns if c.field in recipe.allowed_answers
    }
    name = task_name(task) if task else known.get(heading_key(heading), task_name(heading))
    if name in recipe.allowed_answers:
        return name
    if task is None and alone and len(recipe.tasks) == 1:
        return recipe.task_names[0]
    raise CurateError(
        f"This workspace has no task {task or heading!r}, only {', '.join(recipe.task_names)}. Write "
        f"TASK={heading}, add the task to curate.toml, or name a new folder with `curate -w DIR import ...`."
    )
