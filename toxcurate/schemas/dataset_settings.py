"""The `[split]` and `[export]` tables of a recipe."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import Field, PositiveInt, field_validator

from toxcurate.schemas.section import Section

GroupBy = Literal["video", "channel", "speaker"]
SplitName = Literal["train", "validation", "test", "trigger_test"]

TRIGGER_SPLIT = "trigger_test"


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
