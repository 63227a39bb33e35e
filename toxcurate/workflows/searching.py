"""`curate search`: the items that hold some words, in any script or near spelling."""

from collections.abc import Iterable
from typing import Any

from toxcurate.arguments import one_or_many
from toxcurate.display import Listing
from toxcurate.errors import CurateError
from toxcurate.text.devanagari import WORD
from toxcurate.text.lexicon import load_lexicon
from toxcurate.text.word_finder import WordFinder, query_words
from toxcurate.workflows.listing import item_columns, with_suspected
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.listings import read_items, searchable_lines
from toxcurate.workspace.queries.rows import snapshot
from toxcurate.workspace.queries.source_names import find_source

MAX_QUERY_CHARACTERS = 1000


def search(
    workspace: Workspace, words: str | Iterable[str], source: str | None = None, *, limit: int | None = None
) -> Listing[dict[str, Any]]:
    """The rows of `list_items` whose corrected text holds all the words, the nearest spellings first."""
    with snapshot(workspace):
        found = Search(workspace, " ".join(one_or_many(words))).positions(source)
        rows = with_suspected(workspace, read_items(workspace, found[:limit]), "text")
        return Listing(rows, item_columns(workspace))


class Search:
    def __init__(self, workspace: Workspace, query: str) -> None:
        self._workspace = workspace
        self._words = query_words(query.encode(errors="replace").decode())
        if not self._words or len(query) > MAX_QUERY_CHARACTERS:
            raise CurateError(f"Give some words to look for, of at most {MAX_QUERY_CHARACTERS:,} characters.")
        self._lexicon = load_lexicon(workspace.recipe.lexicon, workspace.root)
        self.finders = [self.finder(word) for word in self._words]

    def finder(self, words: str) -> WordFinder:
        """Several words are found only together, and as they are written."""
        return WordFinder(words, self._lexicon, self._romanized(words))

    def _romanized(self, word: str) -> str:
        if not WORD.search(word):
            return word
        from toxcurate.text.romanize import romanize  # slow to import

        return romanize(word, self._lexicon)

    def positions(self, source: str | None = None) -> list[int]:
        """The positions of the items that hold every word, the nearest spellings first."""
        source_id = None if source is None else find_source(self._workspace, source)
        lines = searchable_lines(self._workspace, source_id, [w for w in self._words if not w.isascii()])
        distances: dict[str, int] = {}
        for finder in self.finders:
            # Each word is looked for only in the lines that held the ones before it.
            distances = {
                line: distances.get(line, 0) + far for line, far in _lines_with(finder, lines).items()
            }
            lines = "\n".join(distances)
        return [
            place
            for _, place in sorted((far, int(line.partition("\t")[0])) for line, far in distances.items())
        ]


def _lines_with(finder: WordFinder, lines: str) -> dict[str, int]:
    """The lines that hold the word, each with the distance of its nearest spelling."""
    found: dict[str, int] = {}
    lines += "\n"
    for start, end, distance in finder.find(lines):
        first = lines.rfind("\n", 0, start) + 1
        if lines.find("\t", first, start) >= 0:  # and so not in the item's position
            line = lines[first : lines.find("\n", end)]
            found[line] = min(distance, found.get(line, distance))
    return found
