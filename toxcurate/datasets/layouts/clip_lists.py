"""MMOB's lists of clips: a line `class/video_window/code`, with the video's hyphens as underscores."""

import re
from pathlib import Path

import pandas as pd

from toxcurate.datasets.selection import agreeing
from toxcurate.errors import CurateError
from toxcurate.schemas.layout_settings import ClipLists
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import spelling_key
from toxcurate.tables import read_text

_LINE = re.compile(r"\"?([^/\\\s,;\"]+)[/\\]([^/\\\s]+)_(\d{1,6}(?:\.\d{1,20})?)[/\\](\w+)\"?[\s,;]*")
_LINES_TO_TELL = 5


def listed_id(video_ids: pd.Series) -> pd.Series:
    return video_ids.str.replace("-", "_")


def is_clip_list(path: Path) -> bool:
    lines = read_text(path)[:10_000].split() if path.suffix.lower() == ".txt" else []
    return any(_LINE.fullmatch(line) for line in lines[:_LINES_TO_TELL])


def read_clip_list(path: Path, recipe: Recipe, lists: ClipLists) -> pd.DataFrame:
    """`video_id` (as listed), `start`, `end` and the agreeing tasks, indexed by line."""
    spellings = recipe.task(recipe.export.agreeing_tasks[0]).spellings()
    seconds = recipe.cut.window_seconds
    rows = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if not (match := _LINE.fullmatch(line.strip())):
            raise CurateError(
                f"{path}, line {number}: {line[:80]!r} is not of the form class/video_window/code."
            )
        label = spellings.get(spelling_key(match[1]))
        if label is None or lists.codes.get(label) != match[4]:
            pairs = " or ".join(f"{name}/.../{code}" for name, code in lists.codes.items())
            raise CurateError(f"{path}, line {number}: {line[:80]!r} has an unknown class. Write {pairs}.")
        start = round(float(match[3]) * seconds, 3)
        rows[number] = (match[2], start, start + seconds, label)
    frame = pd.DataFrame.from_dict(rows, orient="index", columns=["video_id", "start", "end", "label"])
    frame = frame.astype({"video_id": "str", "label": "str"})
    return frame.assign(**dict.fromkeys(recipe.export.agreeing_tasks, frame.pop("label")))


def render_clip_list(frame: pd.DataFrame, recipe: Recipe, lists: ClipLists) -> str:
    frame = frame[agreeing(frame, recipe.export.agreeing_tasks)]
    labels = frame[recipe.export.agreeing_tasks[0]]
    if lacking := set(labels) - lists.codes.keys():
        raise CurateError(
            f"layout.lists.codes has no code for the class {min(lacking)!r}. Add one to the recipe."
        )
    windows = (frame["start"].round(3) / recipe.cut.window_seconds).fillna(0)
    return "".join(
        f"{label}/{video}_{f'{window:.7f}'.rstrip('0').rstrip('.')}/{lists.codes[label]}\n"
        for label, video, window in zip(labels, listed_id(frame["video_id"]), windows, strict=True)
    )
