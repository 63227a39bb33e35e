"""The `[annotation]` table of a recipe."""

from typing import Literal

from pydantic import Field

from toxcurate.schemas.section import Section

Method = Literal["majority", "dawid-skene"]

MAX_COUNT = 10**18  # SQLite holds no more


class AnnotationSettings(Section):
    annotators: int = Field(default=3, ge=1, le=100)  # judgments per item
    daily_cap: int | None = Field(default=None, ge=1, le=MAX_COUNT)  # items that one person gets in a day
    seed: int = Field(default=0, ge=0, lt=2**63)
    context: bool = True  # the form shows the neighbouring lines, and can replay with a lead-in

    first_batch: int = Field(default=100, ge=1, le=MAX_COUNT)
    largest_batch: int = Field(default=500, ge=1, le=MAX_COUNT)
    batch_growth: float = Field(default=1.25, ge=1, le=100)
    gate_min_items: int = Field(default=20, ge=2, le=MAX_COUNT)  # a smaller batch is judged with the next

    selection: Literal["ranked", "random"] = "ranked"
    random_share: float = Field(default=0.2, gt=0, le=1)  # of a ranked batch; prevalence rests on it
    seed_words: str | None = None  # a file in the workspace, with a word or phrase a line
    classifier: str | None = None  # a Hugging Face text classifier, by name or folder, that helps to rank
    classifier_labels: tuple[str, ...] = ()  # those of its labels to look for

    third_on_disagreement: bool = False
    full_overlap_share: float = Field(default=0.2, gt=0, le=1)  # still seen by all; kappa rests on it

    follow_up: bool = True  # items that were sent out before a question was added go out again for it alone

    consensus: Method = "majority"
    adjudicate: Literal["no-majority", "disagreement"] = "no-majority"

    qualification_phases: int = Field(default=3, ge=1, le=100)
    phase_items: int = Field(default=50, ge=1, le=MAX_COUNT)
    pause_after_phase: bool = False  # only `annotate qualify` starts the next phase, never `sync`
    qualify_keep: int | None = Field(default=None, ge=1, le=MAX_COUNT)  # None: as many as are lacking

    gold_share: float = Field(default=0.05, ge=0, le=1)  # hidden gold, per item of a person's batch
    repeat_share: float = Field(default=0.02, ge=0, le=1)
    min_accuracy: float = Field(default=0.7, ge=0, le=1)  # on gold and on repeats; below it is a concern

    @property
    def least_gold(self) -> int:
        """Candidates are not judged on fewer gold items than two a phase: one slip would decide."""
        return max(2, self.qualification_phases * min(2, self.phase_items))

    def batch_size(self, round_number: int) -> int:
        """The planned size of a round, counted from 1."""
        grown = self.first_batch * self.batch_growth ** min(round_number - 1, 100)
        return round(min(grown, self.largest_batch))
