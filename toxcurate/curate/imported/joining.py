"""Moving imported items to what was scraped for them. They keep their ids, and so their labels and splits."""

from collections import defaultdict
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from toxcurate.curate.imported.matching import OVERRUN_SECONDS, match_rows, named_path, span_in_file
from toxcurate.curate.itemizing import give_way_to_rows
from toxcurate.schemas.flags import MISSING_MEDIA
from toxcurate.schemas.records import Item, Source
from toxcurate.schemas.tasks import spelling_key
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import imports
from toxcurate.workspace.queries.frames import as_records
from toxcurate.workspace.queries.items import fill_in_text, get_items, span_item_id, update_item
from toxcurate.workspace.queries.source_names import source_paths
from toxcurate.workspace.queries.sources import get_source, update_source


class _File(NamedTuple):
    path: PurePosixPath
    source: str
    corpus: str | None

    def lies_in(self, place: str | None) -> bool:
        """Whether a corpus or a split is the file's, by its record or by its folders."""
        return bool(place) and spelling_key(place or "") in spelling_key(f"{self.corpus} {self.path.parent}")


class _Claim(NamedTuple):
    item: str
    corpus: str | None
    file: _File
    by_own_name: bool  # and not by its recording's


def join_scraped(workspace: Workspace) -> None:
    with workspace.transaction():
        _join_videos(workspace)
        _join_twins(workspace)
        join_files(workspace)


def _join_videos(workspace: Workspace) -> None:
    """Rows that have a video's id and no address go to the YouTube video of that id, once it is scraped."""
    joined = set()
    for item, video in imports.rows_of_scraped_videos(workspace):
        (row,) = get_items(workspace, [item])
        _move(workspace, row, _source(workspace, video), row.start, row.end)
        joined.add(video)
    for video in imports.sources_with_media(workspace, joined):
        give_way_to_rows(workspace, video)
    if joined:
        imports.drop_empty_sources(workspace)


def _join_twins(workspace: Workspace) -> None:
    """Where scraping has made a second item of an imported row, the row takes that item's place."""
    if (items := imports.unmatched_items(workspace, since_import=True)).empty:
        return
    rows = imports.loose_rows(workspace)
    if workspace.recipe.unit == "comment":
        rows["video_id"] = rows["source"].mask(rows["source"].str.startswith("table-"))
    twins = match_rows(workspace.recipe, rows, items)
    for row, twin in zip(get_items(workspace, twins), get_items(workspace, twins.values()), strict=True):
        _move(workspace, row, _source(workspace, twin.source), twin.start, twin.end)
        _drop_clips(workspace, twin)
        update_item(workspace, row.id, speaker=twin.speaker or row.speaker)
        if twin.text:
            fill_in_text(workspace, replace(twin, id=row.id))
    imports.replace_by_rows(workspace, {twin: row for row, twin in twins.items()})
    imports.drop_empty_sources(workspace)


def join_files(workspace: Workspace) -> int:
    """Rows without an address go to the scraped files that they name. Returns how many cuts gave way."""
    claims = _claims(workspace)
    joined = set()
    for claim, row in zip(claims, get_items(workspace, (claim.item for claim in claims)), strict=True):
        source = _source(workspace, claim.file.source)
        duration = source.duration or 0
        start, end = span_in_file(row.start, row.end, duration, may_be_cut=claim.by_own_name)
        fits = start < duration and end <= duration + OVERRUN_SECONDS
        end = min(end, duration)
        # A corpus's table has other words for this stretch, or the row would have been its twin.
        same_span = get_items(workspace, [span_item_id(source.content_hash or source.id, start, end)])
        if fits and not any(item.origin == "table" and item.text for item in same_span):
            _move(workspace, row, source, start, end)
            joined.add(source.id)
    if joined:
        imports.drop_empty_sources(workspace)
    return sum(give_way_to_rows(workspace, source) for source in sorted(joined))


def _claims(workspace: Workspace) -> list[_Claim]:
    """The rows that can mean only one file."""
    files: dict[str, list[_File]] = defaultdict(list)
    for stored, source, corpus in source_paths(workspace):
        path = named_path(stored)
        for name in (path.name, path.stem):
            files[name].append(_File(path, source, corpus))
    if not files:
        return []
    rows = imports.loose_rows(workspace)
    rows = rows.loc[
        rows["recording"].notna(), ["id", "name", "recording", "corpus", "split", "end", "is_alone"]
    ]
    claims = []
    for item, name, recording, corpus, split, end, is_alone in as_records(rows):
        # A whole recording is of use only to a row that is all of it, or says where to cut.
        for given in filter(None, (name, recording if end or (is_alone and not name) else None)):
            if file := _only_file(files, named_path(given), corpus, split):
                claims.append(_Claim(item, corpus, file, given == name))
                break
    # Two corpora may each have a 1.wav, of which one has been scraped.
    corpora = defaultdict(set)
    for claim in claims:
        corpora[claim.file].add(claim.corpus)
    return [claim for claim in claims if len(corpora[claim.file]) == 1 or claim.file.lies_in(claim.corpus)]


def _only_file(
    files: dict[str, list[_File]], named: PurePosixPath, corpus: str | None, split: str | None
) -> _File | None:
    found = [
        file
        for file in files.get(named.name) or files.get(named.stem, [])
        if len({file.path.parent.name, named.parent.name} - {""}) <= 1
        and (not (corpus and file.corpus) or file.lies_in(corpus))
    ]
    for place in (named.parent.parent.name, corpus, split):
        found = [file for file in found if file.lies_in(place)] or found
    return found[0] if len({file.source for file in found}) == 1 else None


def _move(workspace: Workspace, row: Item, to: Source, start: float | None, end: float | None) -> None:
    former = _source(workspace, row.source)
    if former.id == to.id:
        return
    _drop_clips(workspace, row)  # `forget` looks for clips in their source's folder
    flags = tuple(dict.fromkeys(flag for flag in (*row.flags, *to.flags) if flag != MISSING_MEDIA))
    update_item(workspace, row.id, source=to.id, start=start, end=end, flags=flags, video=None, audio=None)
    told = {name: getattr(to, name) or getattr(former, name) for name in ("corpus", "channel", "language")}
    update_source(workspace, to.id, **told)
    imports.save_homes(workspace, [(row.id, to.id)])


def _drop_clips(workspace: Workspace, item: Item) -> None:
    for clip in filter(None, (item.video, item.audio)):
        workspace.path(clip).unlink(missing_ok=True)


def _source(workspace: Workspace, source_id: str) -> Source:
    source = get_source(workspace, source_id)
    assert source is not None
    return source
