"""The `[split]` and `[export]` tables of a recipe."""

from typing import Literal

from pydantic import Field

from toxcurate.schemas.section import Section


class SplitSettings(Section):
    ratios: tuple[float, float, float] = (80, 10, 10)  # train, validation, test
    group_by: Literal["video", "channel", "speaker"] = "video"


class ExportSettings(Section):
    layout: str | None = None  # the paper's own file layout
    agreeing_tasks: tuple[str, ...] = ()  # keep only items that have the same class in all of these
    balance: dict[str, int] = Field(default_factory=dict)  # parts per class in the balanced subset
