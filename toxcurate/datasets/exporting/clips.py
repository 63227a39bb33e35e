"""Bringing the items' clips into an export."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from toxcurate.datasets.exporting.privacy import map_distinct
from toxcurate.datasets.reading import CLIPS_FOLDER, MEDIA
from toxcurate.progress import track
from toxcurate.schemas.flags import MISSING_MEDIA
from toxcurate.schemas.records import Outcome
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import get_items


class Clips:
    """Encodes the clips that these items lack, and knows each one's file and its name in an export."""

    def __init__(self, workspace: Workspace, item_ids: Iterable[pd.Series]) -> None:
        self.files: dict[str, Path] = {}  # by name in the export
        self.failures: list[Outcome] = []
        self._names: dict[str, dict[str, str]] = {k: {} for k in MEDIA if k in workspace.recipe.modalities}
        self._copies: dict[str, Path] = {}
        if not self._names:
            return
        from toxcurate.curate.clips import ensure_clips, safe_name

        ids = sorted(set().union(*item_ids))
        outcomes = ensure_clips(workspace, ids)
        # Imported rows whose corpus the researcher does not hold are expected to have no clip.
        self.failures = [done for done in outcomes if done.status == "failed" and done.reason != "no-media"]
        for item in get_items(workspace, ids):
            for kind, names in self._names.items():
                if (stored := getattr(item, kind)) and (file := workspace.path(stored)).is_file():
                    names[item.id] = f"{CLIPS_FOLDER}/{safe_name(item.id)}{file.suffix}"
                    self.files[names[item.id]] = file

    def named_in(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`video` and `audio` become names in the export. A row without any clip is kept, and flagged."""
        absent = pd.Series(index=frame.index, dtype="str")
        named = {kind: frame["id"].map(names).astype("str") for kind, names in self._names.items()}
        frame = frame.assign(**dict.fromkeys(MEDIA, absent) | named)
        if self._names:
            missing = frame["video"].isna() & frame["audio"].isna()
            # The flags were read before this export encoded the clips that were lacking.
            flags = map_distinct(frame["flags"], _unflag_missing)
            frame["flags"] = flags.mask(missing, map_distinct(frame["flags"], _flag_missing))
        return frame

    def copy_to(self, folder: Path, frame: pd.DataFrame) -> None:
        """Never a link to the workspace's file, which an edit to the export would then change too."""
        names = [name for kind in MEDIA for name in frame[kind].dropna()]
        with track("Copying clips", len(names)) as advance:
            for name in names:
                (folder / CLIPS_FOLDER).mkdir(exist_ok=True)
                if not _link(self._copies, name, folder / name):
                    self._copies[name] = shutil.copyfile(self.files[name], folder / name)
                advance(1)


def _flag_missing(flags: str) -> str:
    return json.dumps(list(dict.fromkeys([*json.loads(flags), MISSING_MEDIA])))


def _unflag_missing(flags: str) -> str:
    return json.dumps([flag for flag in json.loads(flags) if flag != MISSING_MEDIA])


def _link(copies: Mapping[str, Path], name: str, target: Path) -> bool:
    """The runs of one export share a copy, where the file system has hard links."""
    try:
        target.hardlink_to(copies[name])
    except (KeyError, OSError):
        return False
    return True
