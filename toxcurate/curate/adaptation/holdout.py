"""Setting aside the speech on which a model is scored, as unlike the rest as the workspace allows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from toxcurate.curate.adaptation.examples import KnownUtterance, total_seconds
from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.text.normalize import normalize

LEAST_TO_LEARN, LEAST_TO_SCORE = 45, 15  # seconds
_SHARE, _LARGEST_SHARE = 0.12, 0.5
_ENOUGH_TO_SCORE = 600  # seconds
_SENTENCE_WORDS = 4  # anyone may say a shorter text


@dataclass(frozen=True)
class Division:
    learn: list[KnownUtterance]
    held_out: list[KnownUtterance]
    by: str  # speakers, recordings, spans, or choice


def divide(utterances: Sequence[KnownUtterance], chosen: Sequence[str] = ()) -> Division | None:
    """`chosen` are speakers or sources to hold out. None if there is too little on either side."""
    if chosen:
        if unknown := set(chosen) - {name for u in utterances for name in (u.speaker, u.source)}:
            raise CurateError(
                f"No true transcript has the speaker or source {min(unknown)!r}. "
                "`curate list items --json` shows both."
            )
        return _division(utterances, [u for u in utterances if {u.speaker, u.source} & {*chosen}], "choice")
    speakers: dict[str, set[str | None]] = defaultdict(set)
    for utterance in utterances:
        speakers[utterance.source].add(utterance.speaker)
    groupings: list[tuple[str, Callable[[KnownUtterance], str]]] = [
        ("recordings", lambda u: u.source),
        ("speakers", lambda u: u.speaker or u.source),
        ("spans", lambda u: u.item),
    ]
    if all(len(names) == 1 and None not in names for names in speakers.values()):
        del groupings[0]  # holding out a speaker then holds out whole recordings too
    for by, group in groupings:
        if division := _division(utterances, _some_groups(utterances, group), by):
            return division
    return None


def _some_groups(
    utterances: Sequence[KnownUtterance], group: Callable[[KnownUtterance], str]
) -> list[KnownUtterance]:
    groups: dict[str, list[KnownUtterance]] = defaultdict(list)
    for utterance in utterances:
        groups[group(utterance)].append(utterance)
    total = total_seconds(utterances)
    wanted = min(max(_SHARE * total, LEAST_TO_SCORE), _ENOUGH_TO_SCORE)
    held_out: list[KnownUtterance] = []
    # By digest, so that the choice changes little as the workspace grows.
    for name in sorted(groups, key=digest):
        if total_seconds(held_out) >= wanted:
            break
        if total_seconds([*held_out, *groups[name]]) <= min(_LARGEST_SHARE * total, total - LEAST_TO_LEARN):
            held_out += groups[name]
    return held_out


def _division(
    utterances: Sequence[KnownUtterance], held_out: list[KnownUtterance], by: str
) -> Division | None:
    items = {utterance.item for utterance in held_out}
    texts = {text for u in held_out if len((text := normalize(u.text)).split()) >= _SENTENCE_WORDS}
    learn = [u for u in utterances if u.item not in items and normalize(u.text) not in texts]
    enough = total_seconds(learn) >= LEAST_TO_LEARN and total_seconds(held_out) >= LEAST_TO_SCORE
    return Division(learn, sorted(held_out, key=lambda u: (u.source, u.start)), by) if enough else None
