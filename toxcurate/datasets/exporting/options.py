"""What can be asked of an export."""

from dataclasses import dataclass

from toxcurate.errors import CurateError

TABLE_FORMATS = ("huggingface", "csv", "jsonl")
FORMATS = (*TABLE_FORMATS, "webdataset", "paper")


@dataclass(frozen=True)
class ExportOptions:
    format: str = "huggingface"
    release: bool = False  # ids, spans, labels and fingerprints, without text or clips
    seed: int | None = None  # None: the recipe's
    group_by: str | None = None  # None: the recipe's
    keep_splits: bool = False  # the imported splits, leaks and all
    select: bool = True  # take the recipe's subsets: agreeing tasks, balance, trigger test
    runs: int = 1  # splittings, from consecutive seeds
    shots: int | None = None  # training items per class
    shots_task: str | None = None  # None: the first task
    licence: str | None = None  # of the labels
    note: str | None = None  # Markdown for the top of the card

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise CurateError(f"There is no format {self.format!r}. Choose one of: {', '.join(FORMATS)}.")
        if self.release and self.format not in TABLE_FORMATS:
            raise CurateError(f"A release is a table alone. Choose one of: {', '.join(TABLE_FORMATS)}.")
        if self.shots_task and self.shots is None:
            raise CurateError("--shots-task needs --shots, the number of training items per class.")
