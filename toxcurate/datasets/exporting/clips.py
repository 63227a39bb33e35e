"""Bringing the items' clips into an export."""

import json
import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from toxcurate.curate.media.fingerprint import fingerprint
from toxcurate.datasets.reading import CLIPS_FOLDER, MEDIA
from toxcurate.files import safe_name
from toxcurate.progress import track
from toxcurate.schemas.flags import MISSING_MEDIA, WITHHELD_CLIP
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.exports import stored_clips
from toxcurate.workspace.queries.frames import as_records, map_distinct

# The Hugging Face Hub refuses a folder of over 10,000 entries, and an item can have two clips.
ITEMS_PER_FOLDER = 4_000


class Clips:
    """The clips that these items have: each one's file, and its name in an export.

    `silenced` has the paths, by item and kind, that take the place of those items' own clips.
    """

    def __init__(
        self, workspace: Workspace, item_ids: Sequence[str], silenced: Mapping[str, Mapping[str, str]]
    ) -> None:
        self.files: dict[str, Path] = {}  # by name in the export
        self._names: dict[str, dict[str, str]] = {k: {} for k in MEDIA if k in workspace.recipe.modalities}
        self._copies: dict[str, Path] = {}
        stored = stored_clips(workspace).reindex(item_ids)
        for kind in MEDIA:
            stored.loc[list(silenced), kind] = [paths.get(kind) for paths in silenced.values()]
        stored = stored.dropna(how="all")
        for kind, names in self._names.items():
            for place, (item, path) in enumerate(as_records(stored[kind].reset_index())):
                if path and (file := workspace.path(path)).is_file():
                    within = f"{place // ITEMS_PER_FOLDER:03}/" * (len(stored) > ITEMS_PER_FOLDER)
                    names[item] = f"{CLIPS_FOLDER}/{within}{safe_name(item)}{file.suffix}"
                    self.files[names[item]] = file

    def named_in(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`video` and `audio` become names in the export. A row without any clip is kept, and flagged."""
        frame = frame.assign(**{k: frame["id"].map(self._names.get(k, {})).astype("str") for k in MEDIA})
        if self._names:
            missing = frame["video"].isna() & frame["audio"].isna()
            # The flags were read before this export encoded the clips that were lacking.
            flags = map_distinct(frame["flags"], _unflag_missing)
            flagged = flags.mask(missing, map_distinct(frame["flags"], partial(_flag, MISSING_MEDIA)))
            frame["flags"] = flagged.mask(
                frame["_withheld_clip"], map_distinct(flags, partial(_flag, WITHHELD_CLIP))
            )
        return frame

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """By item: that of its video, or else of its audio."""
        names = self._names.get("audio", {}) | self._names.get("video", {})
        found = {}
        with track("Fingerprinting clips", len(names)) as advance, ThreadPoolExecutor() as pool:
            files = [self.files[name] for name in names.values()]
            for item, text in zip(names, pool.map(fingerprint, files), strict=True):
                found[item] = text
                advance(1)
        return found

    def copy_to(self, folder: Path, frame: pd.DataFrame) -> None:
        """Never a link to the workspace's file, which an edit to the export would then change too."""
        names = [name for kind in MEDIA for name in frame[kind].dropna()]
        with track("Copying clips", len(names)) as advance:
            for name in names:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                try:  # The runs of one export share a copy, where the file system has hard links.
                    (folder / name).hardlink_to(self._copies[name])
                except (KeyError, OSError):
                    self._copies[name] = shutil.copyfile(self.files[name], folder / name)
                advance(1)


def _flag(flag: str, flags: str) -> str:
    return json.dumps(list(dict.fromkeys([*json.loads(flags), flag])))


def _unflag_missing(flags: str) -> str:
    return json.dumps([flag for flag in json.loads(flags) if flag != MISSING_MEDIA])
