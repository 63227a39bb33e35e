"""Files given to `scrape`: lists of videos, tables of comments, and tables of a corpus's files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from toxcurate.curate.media.suffixes import is_media_name
from toxcurate.curate.scraping.corpus import locate
from toxcurate.curate.scraping.video_ids import on_youtube
from toxcurate.errors import CurateError
from toxcurate.options import ScrapeOptions
from toxcurate.schemas.addresses import VIDEO_ID, as_url, hide_secrets, video_address, watch_url
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.records import Outcome
from toxcurate.tables import (
    TABLE_SUFFIXES,
    Role,
    Table,
    check_letters_survive,
    find_table,
    id_damage,
    read_lines,
    usual_role,
    with_roles,
)
from toxcurate.tables.cells import as_number
from toxcurate.tables.roles import ask, check_role_names, has_column, places_among
from toxcurate.tables.suggestions import ROWS_LOOKED_AT, likeliest_column, option_for

LIST_SUFFIXES = frozenset({*TABLE_SUFFIXES, ".txt", ".list", ".tab"})

_VIDEO = ("url", "video_id", "video")  # the roles that name a row's video, best first
_COMMENT = ("text", "author", "author_id", *_VIDEO, "site")
_CORPUS = ("file", "audio", "text", "speaker", "start", "end", "corpus", "url", "video_id", "site")
_BULLET = re.compile(r"(?:[-*+>]\s|[•◦▪‣·–—]|\(?\d{1,6}[.):]\s|\d{1,6}\t)\s*(?:\[[ xX]\]\s+)?")
_START = r"(?:https?://|(?:(?:www|m|music)\.)?(?:youtube\.com|youtu\.be)/)"
# An address ends at a space or at the next one in the list. One that it holds, as in ?to=https://, stays.
_ADDRESS = re.compile(rf"(?:(?<![\w./@-])|(?=http)){_START}(?:(?![,;|]{_START}|\]\()[^\s<>\"“”`])+", re.I)
_OPENING_OF = {")": "(", "]": "["}
_BETWEEN_ENTRIES = re.compile(r"\s*[,;|\t\n]\s*")
_ID_LIKE = re.compile(r"[A-Za-z0-9_-]{9,12}")  # 11 characters, unless it was copied badly
_STREWN_CAPITALS = re.compile(r".[A-Z].*[a-z]|[a-z].*[A-Z]")
_WORDY = re.compile(r"(?:(?:[A-Z]?[a-z]{2,}|[A-Z]{2,4}[_-])[_-]?)+\d*")
_QUOTES = "\"'“”‘’`"

ListEntry = str | Path | Outcome  # an address, a local file or folder, or why a line is neither


@dataclass(frozen=True)
class Material:
    """A table of comments, or of a corpus's files."""

    table: Table
    videos: list[str]  # per row: the address, or the id where its site is not stated, or ""


def read_list(path: Path, recipe: Recipe, options: ScrapeOptions) -> Material | list[ListEntry]:
    """Reads a table of comments or a corpus, if its header says so, or else a list of videos and paths."""
    own = _COMMENT if recipe.unit == "comment" else _CORPUS
    layout = {column.field: [column.heading] for column in recipe.layout.columns}
    roles = {
        name: usual_role(name, options.columns, declared=layout.get(name, ()))
        for name in (*own, *_VIDEO, "id")
    }
    check_role_names(options.columns, list(roles))
    table = find_table(path, list(roles.values()), most_rows=0)
    found = {name for name, role in roles.items() if has_column(table, role)}
    if not found or any(map(_ADDRESS.search, table.headings)):  # "Video, https://..." is no header
        lines = [(number, line) for number, line in read_lines(path) if not _is_remark(line)]
        entries = [entry for number, line in lines for entry in _entries(path, number, line)]
    else:
        if not (table := find_table(path, list(roles.values()))).records:
            raise CurateError(f"{path} has a header but no rows.")
        is_stated = bool(options.site) or recipe.layout.is_on_youtube
        if _holds_material(table, found, roles):
            needs = ["text"] if recipe.unit == "comment" else []
            return _material(with_roles(table, [roles[name] for name in own], needs), is_stated)
        # A damaged id costs only its own line.
        names = [name for name in _VIDEO if name in found] or ["id"]
        table = with_roles(table, [replace(roles[name], checks_ids=False) for name in (*names, "site")])
        entries = list(_videos(table, [name for name in names if name in table], is_stated))
    if all(isinstance(entry, Outcome) and entry.reason == "not-found" for entry in entries):
        raise _names_nothing(find_table(path, list(roles.values()), most_rows=ROWS_LOOKED_AT), own[0])
    return entries


def _holds_material(table: Table, found: set[str], roles: dict[str, Role]) -> bool:
    """`found` are the roles that it has a column for."""
    if "author" in roles:
        return "text" in found or (bool(found & {"author", "author_id"}) and roles["text"].named is None)
    # A list of videos may say where each is to be saved, and that does not make it a corpus.
    places = places_among(table, [*roles["file"].headings, *roles["audio"].headings])
    files = (locate(table.path.parent, name) for place in places for name in table.cells_at(place) if name)
    return bool(places) and (not found & {"url", "video_id"} or any(files))


def _material(table: Table, is_stated: bool) -> Material:
    if "text" in table:
        texts = table.column("text")
        check_letters_survive(table.path, table.lines, texts)
        if "file" not in table and "audio" not in table and all(map(_is_count, texts)):
            problem = (
                f"{table.heading('text')!r} holds no comments. If the table lists videos, it has no text."
            )
            raise ask(table, problem, ["--column", "text="])
    videos = [""] * len(table.records)
    for role in [role for role in _VIDEO if role in table]:
        cells = zip(videos, table.column(role), on_youtube(table, role, is_stated=is_stated), strict=True)
        videos = [better or video_address(cell, on_youtube=stated) or cell for better, cell, stated in cells]
    return Material(table, videos)


def _videos(table: Table, roles: list[str], is_stated: bool) -> Iterator[ListEntry]:
    """What each row names, in the first of these roles that it fills in."""
    stated = {role: on_youtube(table, role, is_stated=is_stated) for role in roles}
    for place, row in enumerate(table.rows if roles else ()):
        role = next((role for role in roles if row.cells[role]), roles[0])
        cell, spilled = row.cells[role], filter(_ADDRESS.match, row.overflow)
        if not re.fullmatch(VIDEO_ID, cell) or locate(table.path.parent, cell):
            yield from _entries(table.path, row.line, "\t".join([cell, *spilled]))
        elif stated[role][place]:
            yield watch_url(cell)
        elif site := row.cells.get("site"):
            detail = (
                f"Only an id on YouTube can be made an address. Give the address of {cell} on {site[:40]}."
            )
            yield Outcome(f"{table.path}, line {row.line}", "failed", "other-site", detail)
        else:
            raise ask(
                table, f"It does not say which site its ids, such as {cell}, are on.", ["--site", "youtube"]
            )


def _names_nothing(table: Table, role: str) -> CurateError:
    """`role` is the one that would make it a table of comments or of files."""
    cells = (cell for record in (table.headings, *table.records) for cell in record)
    if damage := next(filter(None, map(id_damage, cells)), None):
        return CurateError(f"{table.path} names no video or file that exists. {damage}")
    problem = (
        f"It names no video or file that exists. List those, or name its column of url, video_id or {role}."
    )
    is_table = len(table.headings) > 1
    return ask(
        table, problem, option_for(f"--column {role}=", likeliest_column(table, role)) if is_table else []
    )


def _is_count(cell: str) -> bool:
    return not cell or as_number(cell.replace(",", "")) is not None


def _is_remark(line: str) -> bool:
    return line.lstrip('"').startswith(("#", ";", "```")) and not id_damage(line)


def _entries(path: Path, number: int, line: str) -> list[ListEntry]:
    """What one line or cell names. Its number or bullet, titles and remarks are passed over."""

    def entry(text: str) -> str | Path | None:
        text = text.strip(_QUOTES)
        return None if not text or "://" in text else locate(path.parent, text) or as_url(text)

    def failure(text: str) -> Outcome:
        unknown = f"{hide_secrets(text)[:80]!r} is not an address, a YouTube id or a file that exists."
        return Outcome(f"{path}, line {number}", "failed", "not-found", id_damage(text) or unknown)

    listed = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
    if not _ADDRESS.search(line) and (whole := entry(line) or entry(listed)):
        return [whole]
    found = [as_url(url) or failure(url) for url in map(_without_punctuation, _ADDRESS.findall(listed))]
    parts = [part.strip(_QUOTES) for part in _BETWEEN_ENTRIES.split(_ADDRESS.sub("\t", listed))]
    words = [word.strip(_QUOTES + "()[]:") for part in parts for word in part.split()]
    if not found and words and all(named := list(map(entry, words))):
        return list(filter(None, named))
    # Beside an address, a file's name says where its video was saved.
    files = [entry(part) or failure(part) for part in parts if not found and is_media_name(PurePath(part))]
    # Among other words, an id stands between separators, or at either end of a title that has no address.
    ids = [word for word in words if _is_plainly_an_id(word)]
    if ids != words:
        alone = parts if found else {*parts, *words[:1], *words[-1:]}
        ids = [word for word in ids if word in alone]
    return [*found, *files, *(entry(word) or failure(word) for word in ids)] or [failure(line)]


def _is_plainly_an_id(word: str) -> bool:
    """A title's word may be as long, but not with capitals strewn among them."""
    return bool(_ID_LIKE.fullmatch(word) and _STREWN_CAPITALS.search(word) and not _WORDY.fullmatch(word))


def _without_punctuation(address: str) -> str:
    """Takes off what the sentence around an address has added, and a title after a separator."""
    if youtube := re.match(r"(?:https?://)?[\w.]*youtu(?:be\.com|\.be)/[^,;|]*", address, re.I):
        address = youtube[0]
    address = address.rstrip(".,;:!?|*'’")
    if address[-1] in _OPENING_OF and _OPENING_OF[address[-1]] not in address:
        address = address.rstrip(")]").rstrip(".,;'")
    return address
