"""A release: a dataset's ids, spans and labels, which may be shared where its text and media may not."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from toxcurate.progress import track
from toxcurate.wording import counted


class Release:
    """`clips` has the file behind each name in the rows' `video` and `audio` columns."""

    def __init__(self, clips: Mapping[str, Path]) -> None:
        self._clips = clips
        self._fingerprints: dict[str, str] = {}

    def without_content(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Clips give way to their fingerprints. A comment needs none: its id is a digest of its text."""
        names = frame["video"].fillna(frame["audio"])
        if new := sorted(set(names.dropna()) - self._fingerprints.keys()):
            from toxcurate.curate.media.fingerprint import fingerprint

            with track("Fingerprinting clips", len(new)) as advance, ThreadPoolExecutor() as pool:
                for name, found in zip(
                    new, pool.map(fingerprint, [self._clips[n] for n in new]), strict=True
                ):
                    self._fingerprints[name] = found
                    advance(1)
        absent = pd.Series(index=frame.index, dtype="str")
        return frame.assign(
            fingerprint=names.map(self._fingerprints).astype("str"),
            **dict.fromkeys(("text", "roman", "video", "audio"), absent),
        )

    @staticmethod
    def notes(frame: pd.DataFrame) -> list[str]:
        count = int(frame["url"].isna().sum())
        have = counted(count, "item has", "items have")
        note = f"{have} no web address, so only someone who holds their files can rebuild them."
        return [note] if count else []
