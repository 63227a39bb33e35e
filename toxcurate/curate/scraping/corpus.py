"""An existing speech corpus: a table of files, with optional text, speaker, times, corpus and address."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from toxcurate.curate.items import describe
from toxcurate.curate.scraping.local import add_file
from toxcurate.options import ScrapeOptions
from toxcurate.progress import track
from toxcurate.schemas.addresses import video_address
from toxcurate.schemas.records import Item, Outcome, Source
from toxcurate.tables import Row, Table, parse_seconds
from toxcurate.text.lexicon import load_lexicon
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import add_items, raw_text, span_item_id
from toxcurate.workspace.queries.sources import get_source

_OVERRUN_SECONDS = 0.5  # tables round their times


def add_corpus_table(
    workspace: Workspace, table: Table, videos: list[str], options: ScrapeOptions
) -> Iterator[Outcome]:
    """An outcome for each file, and for each row that cannot be used. Paths are relative to the table.

    `videos` has each row's address, or what stands in its place.
    """
    by_file: dict[str, list[Row]] = defaultdict(list)
    addresses: dict[str, str | None] = {}
    for row, video in zip(table.rows, videos, strict=True):
        if not (name := row.cells.get("file") or row.cells.get("audio")):
            yield _bad_row(table, row, "It names no file.")
        elif row.overflow:
            yield _bad_row(table, row, "It has more cells than the header. Quote a text with a separator.")
        else:
            by_file[name].append(row)
            addresses.setdefault(name, video_address(video))
    uses = Counter(addresses.values())  # files that share an address are parts of its video
    files = list(by_file.items())[: options.limit]
    with track(f"Reading {table.path.name}", len(files)) as advance:
        for name, rows in files:
            path = locate(table.path.parent, name) or table.path.parent / name
            url = addresses[name] if uses[addresses[name]] == 1 else None
            yield from _add_rows(workspace, table, path, url, rows, options)
            advance(1)


def locate(folder: Path, name: str) -> Path | None:
    """The file that a cell names, if it exists. Common Voice keeps its files in clips/, beside the table."""
    with suppress(OSError, RuntimeError):  # too long for a path, or the home of an unknown user
        path = Path(name.replace("\\", "/")).expanduser()  # the table may come from Windows
        for place in (folder / name, folder / path, folder / "clips" / path, path):
            if found := _as_stored(place):
                return found
    return None


def _as_stored(path: Path) -> Path | None:
    """The path as the disk spells it. macOS stores é as two characters, where a table has one."""
    if path.exists():
        return path
    if str(path).isascii() or not (folder := _as_stored(path.parent)):
        return None
    names = dict.fromkeys([path.name, *(unicodedata.normalize(form, path.name) for form in ("NFD", "NFC"))])
    return next((folder / name for name in names if (folder / name).exists()), None)


def _add_rows(
    workspace: Workspace, table: Table, path: Path, url: str | None, rows: list[Row], options: ScrapeOptions
) -> Iterator[Outcome]:
    spoken = [row for row in rows if any(row.cells.get(name) for name in ("text", "start", "end"))]
    # Items that are cut later have no speaker, so a whole file's goes where splitting can group by it.
    channel = None if spoken else rows[0].cells.get("speaker") or None
    outcome = add_file(
        workspace, path, options, corpus=rows[0].cells.get("corpus") or None, channel=channel, url=url
    )
    source = get_source(workspace, outcome.subject)
    items: dict[str, Item] = {}
    if source and source.state == "ready" and not options.dry_run:
        for row in spoken:
            try:
                item = _item(source, row)
                stored = raw_text(workspace, item.id)
                if (items.setdefault(item.id, item).text if stored is None else stored) != item.text:
                    raise ValueError("This stretch is here already with another text. Use `curate edit`")
            except ValueError as error:
                yield _bad_row(table, row, f"{error}.")
    lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
    if added := add_items(workspace, [describe(item, lexicon) for item in items.values()]):
        reason = outcome.reason if outcome.status == "done" else None
        outcome = replace(outcome, status="done", reason=reason, counts={"items": added})
    yield outcome


def _item(source: Source, row: Row) -> Item:
    assert source.duration is not None and source.content_hash is not None
    if {"start", "end"} <= row.cells.keys() and bool(row.cells["start"]) != bool(row.cells["end"]):
        raise ValueError("It has only one of start and end. Give both, or neither for the whole file")
    start = parse_seconds(row.cells.get("start") or "0")
    end = parse_seconds(row.cells["end"]) if row.cells.get("end") else source.duration
    if not start < min(end, source.duration) or end > source.duration + _OVERRUN_SECONDS:
        raise ValueError(
            f"{start:g} to {end:g} s is not a stretch of {source.title}, which lasts {source.duration:g} s. "
            "Give times in seconds"
        )
    end = min(end, source.duration)
    return Item(
        span_item_id(source.content_hash, start, end),
        source.id,
        "table",
        start,
        end,
        row.cells.get("text", ""),
        speaker=row.cells.get("speaker") or None,
        flags=source.flags,
    )


def _bad_row(table: Table, row: Row, detail: str) -> Outcome:
    return Outcome(f"{table.path}, line {row.line}", "failed", "bad-row", detail)
