"""`curate redact`: adding, lifting and listing redactions."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from toxcurate.arguments import one_or_many
from toxcurate.curate.redactions import Passage, RedactedItem, Redactor
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Item
from toxcurate.text.tokens import token_keys, tokenize, tokens_between
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import redactions as stored
from toxcurate.workspace.queries.items import get_items
from toxcurate.workspace.queries.redactions import ItemTexts, Redaction
from toxcurate.workspace.queries.rows import snapshot


@dataclass(frozen=True)
class RedactedWords:
    item: str
    source: str
    words: str
    by: str  # "curator" or "rule"
    start: float | None  # of the silence, in seconds from the start of the source
    end: float | None
    clip: str | None  # in an export, "silenced" or "withheld"; None where the recipe has no clips


@tabular
def redact(
    workspace: Workspace, item: str | None = None, words: str | Sequence[str] = (), *, lift: bool = False
) -> list[RedactedWords]:
    """Masks and silences each place where the item has these words in a row, and returns its redactions.

    Without `words`, it only lists them, or without `item` those of every item. With `lift`, it lifts the
    item's redactions that cover any of the words, or all of them, and returns those that it lifted.
    """
    phrase = " ".join(one_or_many(words))
    if item is None:
        if phrase or lift:
            raise CurateError("Name the item. `curate search WORDS` finds it.")
        ids = stored.current_item_ids(workspace)
        redacted = Redactor(workspace, ids).items
        return [row for id in ids if id in redacted for row in _listed(workspace, redacted[id])]
    with workspace.transaction() if phrase or lift else snapshot(workspace):
        if not (found := get_items(workspace, [item])):
            raise CurateError(f"There is no item {item!r}. `curate search WORDS` gives the ids of items.")
        if lift:
            return _lift(workspace, found[0], phrase)
        if phrase:
            _add(workspace, found[0], phrase)
        redacted = Redactor(workspace, [item]).items
        return _listed(workspace, redacted[item]) if item in redacted else []


def _add(workspace: Workspace, item: Item, phrase: str) -> None:
    passage = Passage(workspace, stored.passage_of(workspace, item))
    texts = next(texts for texts in passage.items if texts.id == item.id)
    known = Redactor(workspace, [item.id]).items.get(item.id)
    standing = {redaction._replace(id="") for redaction in known.redactions} if known else set()
    placed = {passage.place("", texts, text, part) for text, part in _occurrences(texts, item.roman, phrase)}
    new = (redaction._replace(id=secrets.token_hex(8)) for redaction in placed - standing)
    stored.add_redactions(workspace, new)


def _lift(workspace: Workspace, item: Item, phrase: str) -> list[RedactedWords]:
    redacted = Redactor(workspace, [item.id]).items.get(item.id)
    lifted = _own_redactions(redacted) if redacted else []
    if redacted and phrase:
        places = _occurrences(redacted.texts, item.roman, phrase)
        lifted = [
            redaction for redaction in lifted if any(_covers(redacted, redaction, *at) for at in places)
        ]
    if not (redacted and lifted):
        what = f"{phrase!r} is not redacted in {item.id}" if phrase else f"{item.id} has no redaction"
        raise CurateError(f"{what}. `curate redact` lists the redactions.")
    stored.lift_redactions(workspace, item.source, item.id, (redaction.id for redaction in lifted))
    return _listed(workspace, redacted, lifted)


def _occurrences(item: ItemTexts, roman: str, phrase: str) -> list[tuple[str, range]]:
    """Each wording of the item that has the phrase, with the indices of its tokens there.

    The phrase may also be spelt as in the romanisation, whose tokens match those of the text one for one.
    """
    wanted = token_keys(phrase)
    spellings = [(text, token_keys(text)) for text in item.wordings]
    if len(token_keys(roman)) == len(token_keys(item.text)):
        spellings.append((item.text, token_keys(roman)))
    found = [(text, part) for text, keys in spellings for part in _parts(keys, wanted)]
    if not (wanted and found):
        raise CurateError(f"{item.id} does not have the words {phrase!r}. Its text is: {item.text}")
    return found


def _parts(keys: list[str], wanted: list[str]) -> Iterator[range]:
    for first in range(len(keys)):
        if keys[first : first + len(wanted)] == wanted:
            yield range(first, first + len(wanted))


def _covers(item: RedactedItem, redaction: Redaction, text: str, part: range) -> bool:
    tokens = tokenize(text)
    covered = (tokens_between(tokens, start, end) for start, end, _ in item.masks(redaction, text))
    return any(index in part for indices in covered for index in indices)


def _own_redactions(item: RedactedItem) -> list[Redaction]:
    """Without those of a neighbour whose silence only reaches into the pause between the two."""
    return [redaction for redaction in item.redactions if item.words(redaction) or not redaction.measured]


def _listed(
    workspace: Workspace, item: RedactedItem, redactions: list[Redaction] | None = None
) -> list[RedactedWords]:
    clip = None
    if workspace.recipe.modalities != ("text",):
        clip = "silenced" if item.is_measured else "withheld"
    rows = (
        RedactedWords(
            item=item.texts.id,
            source=item.texts.source,
            words=next(iter(item.words(redaction)), ""),
            by="rule" if redaction.contact else "curator",
            start=redaction.start,
            end=redaction.end,
            clip=clip,
        )
        for redaction in redactions or _own_redactions(item)
    )
    return sorted(set(rows), key=lambda row: (row.start or 0, row.words, row.by, row.end or 0))
