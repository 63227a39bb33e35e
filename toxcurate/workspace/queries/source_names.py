"""The names that sources go by: ids, addresses, titles and paths, and which source a user means by one."""

import unicodedata
from collections.abc import Callable
from pathlib import PurePath

from toxcurate.errors import CurateError
from toxcurate.schemas.addresses import hide_secrets, public_url
from toxcurate.workspace.queries.rows import first_column, first_value, tuples
from toxcurate.workspace.store import Workspace

_CANDIDATES_SHOWN = 10
_NEWEST_ADDRESSES = 1000


def find_source(workspace: Workspace, name: str | PurePath, *, exact: bool = False) -> str:
    """The id of the one source that the name fits best. Several, or none, are refused.

    Unless the name must be `exact`, it may differ in case, lack the file's ending, have folders before it,
    or be some whole words of a title.
    """
    name = str(name).encode(errors="replace").decode()  # a file name need not be valid Unicode
    if first_value(workspace, "SELECT 1 FROM sources WHERE id = ?", name):
        return name
    # An address is stored without its secrets, and no message may show them.
    addresses, shown_name = (name, public_url(name)), hide_secrets(name)
    query = "SELECT id, coalesce(title, ''), url FROM sources ORDER BY rowid"
    sources = tuples(workspace.db, query).fetchall()
    words, file_name = _words(name), _words(PurePath(name).name)
    tests: list[Callable[[str], bool]] = [
        lambda title: title == name,
        lambda title: _words(title) in (words, file_name),
        lambda title: _words(title.rpartition(".")[0]) == words,
        lambda title: words in _words(title),
    ]
    for fits in tests[: 1 if exact or not words.strip() else None]:
        found = [(id, title) for id, title, url in sources if url in addresses or (title and fits(title))]
        if len(found) == 1:
            return str(found[0][0])
        if found:
            shown = [f"{id} ({title!r})" for id, title in found[:_CANDIDATES_SHOWN]]
            shown += [f"and {len(found) - len(shown):,} more"] * (len(found) > len(shown))
            raise CurateError(
                "\n  ".join([f"{shown_name!r} fits several sources. Give the id of one:", *shown])
            )
    raise UnknownSource(
        f"There is no source {shown_name!r}. `curate list sources` shows their ids and titles."
    )


class UnknownSource(CurateError):
    """No source has this name."""


def former_id(workspace: Workspace, content_hash: str) -> str | None:
    """The id under which a file with this content got its split or its holds, perhaps before a restore."""
    query = "SELECT source FROM source_contents WHERE content_hash = ?"
    found: str | None = first_value(workspace, query, content_hash)
    return found


def fetched_addresses(workspace: Workspace) -> list[str]:
    """The addresses that the newest sources were fetched from, newest first."""
    query = """SELECT url FROM sources WHERE state = 'ready' AND kind != 'imported' AND url IS NOT NULL
        ORDER BY rowid DESC LIMIT ?"""
    return first_column(workspace, query, _NEWEST_ADDRESSES)


def add_source_path(workspace: Workspace, source_id: str, path: str | None) -> None:
    """Notes where a source's file was found, which is how imported rows name it."""
    workspace.db.execute("INSERT OR IGNORE INTO source_paths VALUES (?, ?)", (source_id, path))


def source_paths(workspace: Workspace) -> list[tuple[str, str, str | None]]:
    """Path, id and corpus of the sources that have their media."""
    query = "SELECT path, id, corpus FROM source_paths JOIN sources ON id = source WHERE media IS NOT NULL"
    return tuples(workspace.db, query).fetchall()


def _words(name: str) -> str:
    """In lower case and without punctuation, with a space on either side of each word."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    spaced = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in folded)
    return f" {' '.join(spaced.split())} "
