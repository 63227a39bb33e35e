"""Join imported rows to the corpora that a researcher holds."""

import os
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from toxcurate.curate.clips import clip_files, encode_clips
from toxcurate.curate.copies import store_fingerprint
from toxcurate.curate.imported.matching import named_path, recording_name, span_in_file
from toxcurate.curate.media.encoding import Cut, in_threads
from toxcurate.curate.media.landmarks import Fingerprint, recording_fingerprint
from toxcurate.curate.media.probe import MediaInfo, probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.media.suffixes import VIDEO_SUFFIXES, is_media_name
from toxcurate.datasets.importing.storing import ImportOutcome
from toxcurate.errors import CurateError
from toxcurate.progress import track
from toxcurate.schemas.addresses import youtube_id
from toxcurate.schemas.tasks import spelling_key
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import imports
from toxcurate.workspace.queries.frames import as_records, map_distinct

_NAMES_OF_CLIPS = ("name", "video", "audio")  # the columns that name a row's own file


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
                    self._files[recording_name(named_path(path.name))].append(path)

    def find(self, name: str, corpus: str | None, *, wants_video: bool) -> Path | None:
        """The file of this name. Among several, it is the one whose folders match the name or the corpus."""
        named = named_path(name)
        paths = self._files.get(named.name) or self._files.get(named.stem)
        if not paths:
            return None

        def fit(path: Path) -> tuple[int, bool, bool]:
            folders = named_path(path.relative_to(self._folder).as_posix()).parent.parts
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


@dataclass(frozen=True)
class _RowMedia:
    item: str
    source: str
    start: float | None
    end: float | None
    may_be_cut: bool  # the file is named after the row, not after its recording


def join_media(
    workspace: Workspace, rows: pd.DataFrame, root: MediaRoot | None, outcome: ImportOutcome
) -> ImportOutcome:
    """Cuts a clip for each row that has none and whose file is under `root`. Adds that to `outcome`."""
    lacking = [
        item
        for item, *clips in imports.clips_without_media(workspace, rows["id"].tolist())
        if not any(clip and workspace.path(clip).is_file() for clip in clips)
    ]
    rows = rows.assign(is_whole=rows["name"].isna() & ~rows["source"].duplicated(keep=False))
    problems: list[str] = []  # one per row whose file was found, but is of no use
    by_file = _find_files(workspace, rows[rows["id"].isin(lacking)], root, problems) if root else {}
    cuts: dict[Path, list[Cut]] = {}
    described = []
    with track("Reading media", len(by_file)) as advance:
        for path, found in in_threads(lambda path, _: (path, _inspect(path)), by_file):
            if isinstance(found, MediaError):
                problems += [str(found)] * len(by_file[path])
            else:
                cuts[path] = [_cut(workspace, found[0], clip) for clip in by_file[path]]
                described += [(cut.key, "video" in cut.files) for cut in cuts[path]]
                pairs = zip(by_file[path], cuts[path], strict=True)
                file_starts = {clip.source: (clip.start or 0) - cut.start for clip, cut in pairs}
                for source, file_start in file_starts.items():
                    store_fingerprint(workspace, source, found[1], file_start)
            advance(1)
    # Before the clips, since a row that has its clip is not looked at again after a kill.
    imports.describe_sources(workspace, described)
    encoded = encode_clips(workspace, cuts)
    problems += [str(done.detail) for done in encoded if done.status == "failed"]
    made = sum(done.status == "done" for done in encoded)
    counts = {"clips_made": made, "missing_media": len(lacking) - made}
    outcome = replace(outcome, counts=outcome.counts | {name: n for name, n in counts.items() if n})
    if not problems:
        return replace(outcome, status="done") if made else outcome
    have = counted(len(problems), "row has", "rows have")
    detail = f"{outcome.detail or ''} {have} a file that cannot be used. The first: {min(problems)}"
    return replace(outcome, status="failed", reason="unusable-media", detail=detail.lstrip())


def _find_files(
    workspace: Workspace, rows: pd.DataFrame, root: MediaRoot, problems: list[str]
) -> dict[Path, list[_RowMedia]]:
    wants_video = "video" in workspace.recipe.modalities
    by_file: dict[Path, list[_RowMedia]] = defaultdict(list)
    rows = rows.assign(url=map_distinct(rows["url"], youtube_id))
    fields = ["id", "source", "start", "end", "corpus", "is_whole"]
    fields += [*_NAMES_OF_CLIPS, "recording", "video_id", "url"]
    for item, source, start, end, corpus, is_whole, *names in as_records(rows[fields].drop_duplicates("id")):
        try:
            for place, name in enumerate(names):
                is_clip = place < len(_NAMES_OF_CLIPS)
                # A whole recording is of use only to a row that is all of it, or says where to cut.
                is_of_use = is_clip or end or is_whole
                if name and is_of_use and (path := root.find(name, corpus, wants_video=wants_video)):
                    by_file[path].append(_RowMedia(item, source, start, end, may_be_cut=is_clip))
                    break
        except CurateError as error:
            problems.append(str(error))
    return by_file


def _inspect(path: Path) -> tuple[MediaInfo, Fingerprint | None] | MediaError:
    """What the file holds, and its fingerprint."""
    try:
        return (info := probe(path)), recording_fingerprint(path, info)
    except MediaError as error:
        return error


def _cut(workspace: Workspace, info: MediaInfo, clip: _RowMedia) -> Cut:
    duration, modalities = info.duration, workspace.recipe.modalities
    start, end = span_in_file(clip.start, clip.end, duration, may_be_cut=clip.may_be_cut)
    kinds = ["video"] if "video" in modalities and info.has_video else []
    if "audio" in modalities or not kinds:
        kinds.append("audio")
    files = clip_files(workspace, clip.source, clip.item, kinds)
    for file in files.values():
        file.unlink(missing_ok=True)  # a killed import may have cut it from another media root
    return Cut(clip.item, start, min(end, duration), files)
