"""The `[split]`, `[export]` and `[layout]` tables of a recipe."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, StringConstraints, field_validator, model_validator

from toxcurate.schemas.section import Section

GroupBy = Literal["video", "channel", "speaker"]
SplitName = Literal["train", "validation", "test", "trigger_test"]
FileName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$")]

TRIGGER_SPLIT = "trigger_test"
# What a column of a layout can hold, besides a task or a feature.
LAYOUT_FIELDS = (
    *("text", "roman", "name", "corpus", "video_id", "recording", "channel", "speaker"),
    *("start", "end", "video", "audio", "split"),
)


class SplitSettings(Section):
    ratios: tuple[float, float, float] = (80, 10, 10)  # train, validation, test
    group_by: GroupBy = "video"
    seed: int = Field(default=0, ge=0, lt=2**63)
    near_similarity: float = Field(default=0.9, ge=0.8, le=1)  # texts this alike stay in one split
    stock_phrase_words: int = Field(default=4, ge=0, le=10)  # speech this short links no recordings

    @field_validator("ratios")
    @classmethod
    def _check_ratios(cls, ratios: tuple[float, float, float]) -> tuple[float, float, float]:
        if min(ratios) < 0 or ratios[0] == 0 or max(ratios) > 1e18:
            raise ValueError("give train, validation and test shares, such as [80, 10, 10]")
        return ratios


class TriggerSettings(Section):
    """A test set of harmless items that hold words common in harmful ones."""

    task: str
    harmless: str  # a class of that task
    terms: tuple[str, ...] = ()  # words or phrases; when there are none, they are found in the labels
    share: float = Field(default=0.05, gt=0, le=0.5)  # of all items, at most


class ExportSettings(Section):
    agreeing_tasks: tuple[str, ...] = ()  # keep only items that have the same class in all of these
    balance: dict[str, PositiveInt] = Field(default_factory=dict)  # parts per class, within each corpus
    exact_balance: bool = False  # also thin the class with the fewest parts, when another runs short
    trigger: TriggerSettings | None = None
    mask_personal: bool | None = None  # by default, all but the mentions in transcripts

    def balanced_task(self, classes: Mapping[str, Sequence[str]]) -> str | None:
        """The first task that has every class named in `balance`."""
        fits = (task for task, names in classes.items() if set(self.balance) <= set(names))
        return next(fits, None) if self.balance else None

    def check(self, classes: Mapping[str, Sequence[str]]) -> None:
        """`classes` has each task's class names."""
        if self.balance and not self.balanced_task(classes):
            raise ValueError(f"export.balance names {', '.join(self.balance)}, not the classes of one task")
        if self.trigger and self.trigger.harmless not in classes.get(self.trigger.task, ()):
            raise ValueError("export.trigger must name a task, and one of its classes as harmless")


class LayoutColumn(Section):
    heading: str = Field(min_length=1)
    field: str  # a task, a feature, or one of LAYOUT_FIELDS
    other_headings: tuple[str, ...] = ()
    spellings: dict[str, str] = Field(default_factory=dict)  # how each class is written
    language_spellings: dict[str, dict[str, str]] = Field(default_factory=dict)  # the same, per language
    one_hot: bool = False  # written as [0, 1, 0], in the order of the recipe's classes
    # Each class's rows in the published table. They tell the order of its one-hot lists.
    published_counts: dict[str, int] = Field(default_factory=dict)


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
    table: FileName | None = None  # one file for all splits
    files: dict[SplitName, FileName] = Field(default_factory=dict)  # or a file per split
    lists: ClipLists | None = None
    names: tuple[NamePattern, ...] = ()
    file_languages: dict[str, str] = Field(default_factory=dict)  # by a word of the file's name
    label_map: dict[str, str] = Field(default_factory=dict)  # on import: "label" or "task:label" to a class

    def check(self, classes: Mapping[str, Sequence[str]], agreeing_tasks: Sequence[str]) -> None:
        """`classes` has each task's class names and each feature's values."""
        for column in self.columns:
            if column.field not in (*LAYOUT_FIELDS, *classes):
                known = ", ".join([*classes, *LAYOUT_FIELDS])
                raise ValueError(
                    f"layout column {column.heading!r} holds {column.field!r}; use one of {known}"
                )
            named = set(column.spellings).union(column.published_counts, *column.language_spellings.values())
            if unknown := named - set(classes.get(column.field, ())):
                raise ValueError(
                    f"layout column {column.heading!r} names {min(unknown)!r}, which is not a class of "
                    f"{column.field}. If you renamed the class, rename it under [layout] too"
                )
        if self.lists and not agreeing_tasks:
            raise ValueError("layout.lists needs export.agreeing_tasks, whose class its lines give")
