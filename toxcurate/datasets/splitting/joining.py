"""Showing which sources are joined and why, and joining or parting two of them by hand."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from toxcurate.curate.comparing import compare_waiting_sources
from toxcurate.curate.copies import copy_pairs, find_repeats
from toxcurate.datasets.audit.links import ABSENT, LinkRules, Links, column_keys
from toxcurate.datasets.rows import known_speakers
from toxcurate.display import Record, tabular
from toxcurate.errors import CurateError
from toxcurate.schemas.addresses import hide_secrets
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import copies, splits
from toxcurate.workspace.queries.source_names import UnknownSource, find_source
from toxcurate.workspace.queries.tombstones import find_tombstone

_SCRAPED_ID = re.compile(r"(file|web)-[0-9a-f]{16}|youtube-[\w-]{11}")


@dataclass(frozen=True)
class Join:
    """One reason for which two sources are joined, or are not although they share something."""

    source: str
    other: str
    joined: bool
    reason: str  # words, sound or pictures; by hand; or common, for a passage that many recordings have
    start: float | None = None  # in seconds of `source`
    end: float | None = None
    other_start: float | None = None
    other_end: float | None = None


@dataclass(frozen=True)
class Joining(Record):
    """How two sources stand after the curator's decision."""

    source: str
    other: str
    joined: bool
    still_joined_by: list[str] = field(default_factory=list)  # what keeps a parting from taking effect
    forgotten: bool = False  # `other` is forgotten, and `source` is no longer refused for sounding like it


@tabular
def joins(workspace: Workspace, source: str | None = None) -> list[Join]:
    """What sources share, and the curator's decisions. `source` keeps it to those of one source."""
    wanted = None if source is None else find_source(workspace, source)
    repeats = find_repeats(workspace)
    rows = [Join(*pair, decision == "join", "by hand") for pair, decision in sorted(repeats.by_hand.items())]
    for joined, stretches in ((True, repeats.joining), (False, repeats.common)):
        for stretch in stretches:
            reason = stretch.evidence if joined else "common"
            times = (stretch.start, stretch.end, stretch.original_start, stretch.original_end)
            rows.append(Join(stretch.source, stretch.original, joined, reason, *(round(t, 1) for t in times)))
    return [row for row in rows if wanted in (None, row.source, row.other)]


def join(workspace: Workspace, source: str, other: str) -> Joining:
    """Keeps two sources in one split from now on. Each is named by its id, address, title or file name."""
    first, second = find_source(workspace, source), find_source(workspace, other)
    _decide(workspace, first, second, "join")
    return Joining(first, second, joined=True)


def part(workspace: Workspace, source: str, other: str) -> Joining:
    """Says that two sources are different recordings, whatever they share now or later.

    With the id of a forgotten source, it lets `scrape` take a file that was refused for sounding like that.
    """
    for new, forgotten in ((source, other), (other, source)):
        if find_tombstone(workspace, str(forgotten), None):
            new = _refused_source(workspace, new)
            _decide(workspace, new, forgotten, "part")
            return Joining(new, forgotten, joined=False, forgotten=True)
    first, second = find_source(workspace, source), find_source(workspace, other)
    _decide(workspace, first, second, "part")
    reasons = [*_chain_of_joins(workspace, first, second), *_shared_by_items(workspace, first, second)]
    return Joining(first, second, bool(reasons), reasons)


def _decide(workspace: Workspace, first: str, second: str, decision: copies.JoinDecision) -> None:
    if first == second:
        raise CurateError(f"Both names mean {first}. Name two different sources.")
    copies.add_decision(workspace, first, second, decision)
    compare_waiting_sources(workspace)


def _refused_source(workspace: Workspace, name: str) -> str:
    """Nothing of a refused file is stored, so its id can only be checked for its form."""
    if find_tombstone(workspace, str(name), None):
        raise CurateError(f"{name} was itself forgotten, and cannot be taken again.")
    try:
        return find_source(workspace, name)
    except UnknownSource:
        if _SCRAPED_ID.fullmatch(str(name)):
            return name
        raise CurateError(
            f"{hide_secrets(str(name))!r} is no source's id. Give the id that `curate scrape` printed."
        ) from None


def _chain_of_joins(workspace: Workspace, first: str, second: str) -> Iterator[str]:
    """Names the shortest chain of other sources between the two, if there is one."""
    neighbours = defaultdict(list)
    for one, other in copy_pairs(workspace):
        neighbours[one].append(other)
        neighbours[other].append(one)
    previous, waiting = {first: first}, deque([first])
    while waiting and second not in previous:
        source = waiting.popleft()
        for neighbour in neighbours[source]:
            if neighbour not in previous:
                previous[neighbour] = source
                waiting.append(neighbour)
    if second in previous:
        between = [previous[second]]
        while previous[between[0]] != first:
            between.insert(0, previous[between[0]])
        yield (
            f"They are joined through {', '.join(between)}. "
            f"To break that chain too, run `curate part {first} {between[0]}`."
        )


def _shared_by_items(workspace: Workspace, first: str, second: str) -> Iterator[str]:
    """The recipe's grouping and near texts link rows, whatever their sources are."""
    rules = LinkRules.of(workspace.recipe)
    groups = splits.source_groups(workspace, [first, second])
    groups = groups.assign(speaker=known_speakers(groups))
    for column in dict.fromkeys(rules.groups):
        keys, is_first = column_keys(groups, column), (groups["source"] == first).to_numpy()
        if (np.intersect1d(keys[is_first], keys[~is_first]) != ABSENT).any():
            yield f"They have the same {column}, and each {column} stays in one split."
    items = pd.DataFrame(copies.item_texts(workspace, [first, second]), columns=["source", "text", "roman"])
    if items["source"].nunique() == 2:
        links = Links(items, replace(rules, groups=("source",)))
        repeating = items["text"][links.matches((items["source"] == second).to_numpy(np.int64)).leaking]
        if len(repeating):
            yield (
                f"{counted(len(repeating), 'item has', 'items have')} nearly the same text in both, such as "
                f"{repeating.iloc[0][:60]!r}. Once it is labelled in both, such a text stays in one split."
            )
