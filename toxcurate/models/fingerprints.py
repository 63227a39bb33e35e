"""Hashes of a row's text, recording and clips, by which a run knows its own rows in any dataset."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from toxcurate.datasets.audit.links import LinkRules
from toxcurate.datasets.audit.placeholders import are_placeholders
from toxcurate.datasets.rows import TABLE_SOURCE
from toxcurate.files import file_hash
from toxcurate.text.normalize import normalize

Hashes = NDArray[np.uint64]
_NONE = 0  # in place of the hash of an empty cell


def fingerprints(rows: pd.DataFrame, rules: LinkRules, inputs: Sequence[str]) -> Hashes:
    """All the rows' hashes, sorted, so that nothing says which belong to one row."""
    hashes = np.unique(np.concatenate(list(_columns(rows, rules, inputs))))
    return np.asarray(hashes[hashes != _NONE])


def recognised(
    rows: pd.DataFrame, known: Hashes, rules: LinkRules, inputs: Sequence[str]
) -> NDArray[np.bool_]:
    """Which rows have a hash among `known`."""
    return np.asarray(np.isin(np.array(list(_columns(rows, rules, inputs))), known).any(axis=0))


def _columns(rows: pd.DataFrame, rules: LinkRules, inputs: Sequence[str]) -> Iterator[Hashes]:
    """A hash per row for each thing that can give it away. Runs store these, so they must never change."""

    def cells(name: str) -> pd.Series:
        values = rows.get(name, pd.Series("", rows.index)).astype("str").str.strip()
        return values.mask(are_placeholders(values), "")

    text, roman = cells("text"), cells("roman")
    for texts in (text, roman.mask(roman == text, "")):
        codes, distinct = pd.factorize(texts)
        forms = map(normalize, distinct.tolist())
        yield _hashes("text", (f if f.count(" ") >= rules.stock_phrase_words else "" for f in forms))[codes]

    groups = {name: cells(name) for name in rules.groups}
    if "recording" in groups:
        recordings = cells("recording" if "recording" in rows else "source")
        groups["recording"] = recordings.mask(recordings.str.fullmatch(TABLE_SOURCE.pattern), "")
        groups["video_id"] = cells("video_id")  # one video may be scraped here and imported there
    if (speakers := groups.get("speaker")) is not None:  # two corpora may each have a speaker "1"
        groups["speaker"] = (cells("corpus") + "/" + speakers).mask(speakers == "", "")
    for name, values in groups.items():
        codes, distinct = pd.factorize(values)
        yield _hashes(name, distinct.tolist())[codes]

    # Taken together, since different videos can have the same silence.
    if media := [cells(name) for name in ("audio", "video") if name in inputs]:
        clips = zip(*media, strict=True)
        yield _hashes("clips", ("".join(file_hash(Path(p)) for p in paths if p) for paths in clips))


def _hashes(kind: str, values: Iterable[str]) -> Hashes:
    digests = [
        blake2b(f"{kind} {value}".encode(errors="replace"), digest_size=8).digest() if value else bytes(8)
        for value in values
    ]
    return np.frombuffer(b"".join(digests), "<u8")
