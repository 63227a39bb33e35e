"""The `[layout]` table of a recipe: the files that a dataset is published in."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from toxcurate.schemas.dataset_settings import SplitName
from toxcurate.schemas.section import Section

FileName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$")]

# What a column of a layout can hold, besides a task or a feature.
LAYOUT_FIELDS = (
    *("text", "roman", "name", "corpus", "video_id", "recording", "channel", "speaker"),
    *("start", "end", "video", "audio", "split", "published_id", "url"),
)


class LayoutColumn(Section):
    heading: str = Field(min_length=1)
    field: str  # a task, a feature, or one of LAYOUT_FIELDS
    other_headings: tuple[str, ...] = ()
    spellings: dict[str, str] = Field(default_factory=dict)  # how each class is written
    language_spellings: dict[str, dict[str, str]] = Field(default_factory=dict)  # the same, per language
    one_hot: bool = False  # written as [0, 1, 0], in the order of the recipe's classes
    # Each class's rows in the published table. They tell the order of its one-hot lists.
    published_counts: dict[str, int] = Field(default_factory=dict)


class VoteColumns(Section):
    """The headings that hold a task's votes, in one of three shapes."""

    raters: tuple[str, ...] = ()  # a column per rater, or one column of lists
    counts: tuple[str, ...] = ()  # a column per class, headed by it
    shares: tuple[str, ...] = ()  # the same; or one column, with the share of the class 1 against 0

    @property
    def headings(self) -> tuple[str, ...]:
        return self.raters or self.counts or self.shares

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if sum(map(bool, (self.raters, self.counts, self.shares))) != 1:
            raise ValueError("give one of raters, counts and shares")
        return self


class ClipLists(Section):
    """A file per split, with a line `class/video_window/code` per clip whose agreeing tasks agree."""

    files: dict[SplitName, FileName]
    codes: dict[str, str]


class NamePattern(Section):
    """Reads the recording and the speaker out of a corpus's file names, as `re.Match.expand` does."""

    corpus: str
    pattern: re.Pattern[str]
    recording: str = ""
    speaker: str = ""

    @model_validator(mode="after")
    def _check_templates(self) -> Self:
        try:
            self.pattern.sub(self.recording + self.speaker, "")
        except (re.error, IndexError) as error:
            raise ValueError(f"recording and speaker may only name groups of the pattern: {error}") from error
        return self


class LayoutSettings(Section):
    """The files of a paper's dataset. `import` reads them and `export` writes them."""

    columns: tuple[LayoutColumn, ...] = ()
    votes: dict[str, VoteColumns] = Field(default_factory=dict)  # by task; only `import` reads them
    encoding: str | None = None  # of the published files, where they are not Unicode
    table: FileName | None = None  # one file for all splits
    files: dict[SplitName, FileName] = Field(default_factory=dict)  # or a file per split
    lists: ClipLists | None = None
    names: tuple[NamePattern, ...] = ()
    file_languages: dict[str, str] = Field(default_factory=dict)  # by a word of the file's name
    label_map: dict[str, str] = Field(default_factory=dict)  # on import: "label" or "task:label" to a class
    missing: tuple[str, ...] | None = None  # on import: each "label" or "task:label" that is no answer
    site: Literal["youtube"] | None = None  # of the videos whose ids the tables hold

    @property
    def is_on_youtube(self) -> bool:
        """Lists of clips name YouTube's videos by their very form."""
        return self.site == "youtube" or self.lists is not None

    def check(self, classes: Mapping[str, Sequence[str]], agreeing_tasks: Sequence[str]) -> None:
        """`classes` has each task's class names and each feature's values."""
        for column in self.columns:
            if column.field not in (*LAYOUT_FIELDS, *classes):
                known = ", ".join([*classes, *LAYOUT_FIELDS])
                raise ValueError(
                    f"layout column {column.heading!r} holds {column.field!r}; use one of {known}, "
                    "or delete the column"
                )
            named = set(column.spellings).union(column.published_counts, *column.language_spellings.values())
            if unknown := named - set(classes.get(column.field, ())):
                raise ValueError(
                    f"layout column {column.heading!r} names {min(unknown)!r}, which is not a class of "
                    f"{column.field}. If you renamed the class, list the old name in its aliases"
                )
        if unknown := self.votes.keys() - classes.keys():
            raise ValueError(f"layout.votes names {min(unknown)!r}, which is not a task")
        if self.lists and not agreeing_tasks:
            raise ValueError("layout.lists needs export.agreeing_tasks, whose class its lines give")
