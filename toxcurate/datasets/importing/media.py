"""Join imported rows to the corpora that a researcher holds."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath, PurePosixPath

import pandas as pd

from toxcurate.curate.clips import clip_files
from toxcurate.curate.media.clip_pool import Cut, encode_cuts, in_threads
from toxcurate.curate.media.copies import recording_fingerprint
from toxcurate.curate.media.probe import MediaInfo, probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.media.suffixes import VIDEO_SUFFIXES, is_media_name
from toxcurate.datasets.importing.frames import as_records
from toxcurate.errors import CurateError
from toxcurate.progress import track
from toxcurate.schemas.tasks import spelling_key
from toxcurate.workspace import Workspace

_ID_IN_BRACKETS = re.compile(r".*\[([\w-]{11})\]")  # how yt-dlp names a download
# A file as long as a row's span, to within this, has been cut already. Published times are rounded.
_CUT_SLACK_SECONDS = 1.0


def recording_name(file: PurePath) -> str:
    """What a table calls this file: its name without the suffix, or the YouTube id in it."""
    bracketed = _ID_IN_BRACKETS.fullmatch(file.stem)
    return bracketed[1] if bracketed else file.stem


class MediaRoot:
    """The media files under a folder, by name. A row can reach no other file, whatever path it holds."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise CurateError(f"The media root {folder} is not a folder. Check the path.")
        self._folder = folder
        self._files: dict[str, list[Path]] = defaultdict(list)
        visited = set()
        for parent, folders, names in os.walk(folder, followlinks=True):
            if (real := Path(parent).resolve()) in visited:
                folders.clear()
                continue
            visited.add(real)
            folders.sort()
            for path in (Path(parent, name) for name in sorted(names)):
                if is_media_name(path):
                    self._files[recording_name(path)].append(path)

    def find(self, name: str, corpus: str | None, *, wants_video: bool) -> Path | None:
        """Among files of one name, the one whose folders match the name's own, or the corpus."""
        named = PurePosixPath(name.replace("\\", "/"))
        paths = self._files.get(named.name) or self._files.get(named.stem)
        if not paths:
            return None

        def fit(path: Path) -> tuple[int, bool, bool]:
            folders = path.relative_to(self._folder).parent.parts
            pairs = zip(reversed(folders), reversed(named.parent.parts), strict=False)
            return (
                sum(ours == theirs for ours, theirs in pairs),
                bool(corpus) and spelling_key(corpus or "") in spelling_key("/".join(folders)),
                (path.suffix.lower() in VIDEO_SUFFIXES) == wants_video,
            )

        best = max(paths, key=fit)
        if rival := next((p for p in paths if fit(p) == fit(best) and p.parent != best.parent), None):
            raise CurateError(f"{name} may be {best} or {rival}. Name a media root that holds only one.")
        return best


@dataclass
class Joined:
    made: int = 0
    missing: int = 0
    problems: list[str] = field(default_factory=list)  # one per row whose file was found, but is of no use


@dataclass(frozen=True)
class _Clip:
    item: str
    source: str
    start: float | None
    end: float | None
    may_be_cut: bool  # the file is named after the row, not after its recording


def join_media(workspace: Workspace, rows: pd.DataFrame, root: MediaRoot | None) -> Joined:
    """Cuts a clip for each row that has none and whose file is under `root`. The others stay marked."""
    query = """SELECT items.id, coalesce(video, audio), media FROM json_each(?)
        JOIN items ON items.id = value JOIN sources ON sources.id = source"""
    stored = workspace.db.execute(query, [json.dumps(rows["id"].tolist())])
    lacking = [
        item for item, clip, media in stored if not media and not (clip and workspace.path(clip).is_file())
    ]
    joined = Joined()
    by_file = _find_files(workspace, rows[rows["id"].isin(lacking)], root, joined) if root else {}
    cuts: dict[Path, list[Cut]] = {}
    fingerprints: dict[str, str | None] = {}  # by item, of the file that it is cut from
    with track("Reading media", len(by_file)) as advance:
        for path, found in in_threads(lambda path, _: (path, _inspect(path)), by_file):
            if isinstance(found, MediaError):
                joined.problems += [str(found)] * len(by_file[path])
            else:
                cuts[path] = [_cut(workspace, found[0], clip) for clip in by_file[path]]
                fingerprints |= {clip.item: found[1] for clip in by_file[path]}
            advance(1)
    with track("Encoding clips", len(fingerprints)) as advance:
        for results in encode_cuts(cuts):
            with workspace.transaction():
                for cut, error in results:
                    if error:
                        joined.problems.append(str(error))
                    else:
                        _record(workspace, cut, fingerprints[cut.key])
                        joined.made += 1
            advance(len(results))
    joined.problems.sort()  # threads finish in any order
    joined.missing = len(lacking) - joined.made
    return joined


def _find_files(
    workspace: Workspace, rows: pd.DataFrame, root: MediaRoot, joined: Joined
) -> dict[Path, list[_Clip]]:
    wants_video = "video" in workspace.recipe.modalities
    by_file: dict[Path, list[_Clip]] = defaultdict(list)
    fields = ["id", "source", "start", "end", "corpus", "name", "video", "audio", "recording", "video_id"]
    for item, source, start, end, corpus, *names in as_records(rows[fields].drop_duplicates("id")):
        # A whole recording is of use only to a row that says where in it to cut.
        tried: Iterator[tuple[int, str]] = ((i, n) for i, n in enumerate(names) if n and (i < 3 or end))
        try:
            for place, name in tried:
                if path := root.find(name, corpus, wants_video=wants_video):
                    by_file[path].append(_Clip(item, source, start, end, may_be_cut=place < 3))
                    break
        except CurateError as error:
            joined.problems.append(str(error))
    return by_file


def _inspect(path: Path) -> tuple[MediaInfo, str | None] | MediaError:
    """What the file holds, and its fingerprint."""
    try:
        return (info := probe(path)), recording_fingerprint(path, info)
    except MediaError as error:
        return error


def _cut(workspace: Workspace, info: MediaInfo, clip: _Clip) -> Cut:
    duration, modalities = info.duration, workspace.recipe.modalities
    start, end = clip.start or 0.0, duration if clip.end is None else clip.end
    if clip.may_be_cut and end > duration and abs(end - start - duration) <= _CUT_SLACK_SECONDS:
        start, end = 0.0, duration
    kinds = ["video"] if "video" in modalities and info.has_video else []
    if "audio" in modalities or not kinds:
        kinds.append("audio")
    files = clip_files(workspace, clip.source, clip.item, kinds)
    for file in files.values():
        file.unlink(missing_ok=True)  # a killed import may have cut it from another media root
    return Cut(clip.item, start, min(end, duration), files)


def _record(workspace: Workspace, cut: Cut, fingerprint: str | None) -> None:
    files = {kind: workspace.relative(path) for kind, path in cut.files.items()}
    workspace.db.execute(
        "UPDATE items SET video = ?, audio = ? WHERE id = ?",
        (files.get("video"), files.get("audio"), cut.key),
    )
    # A source's clips may come from several files. It gets the same one's, in whatever order they finish.
    workspace.db.execute(
        "UPDATE sources SET fingerprint = coalesce(max(fingerprint, ?1), fingerprint, ?1), has_video = ?2, "
        "has_audio = 1 WHERE id = (SELECT source FROM items WHERE id = ?3)",
        (fingerprint, "video" in files, cut.key),
    )
