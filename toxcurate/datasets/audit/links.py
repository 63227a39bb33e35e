"""What links rows: a shared recording, channel or speaker, joined sources, or the same text."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from toxcurate.datasets.audit.near_duplicates import Indices, Mask, NearIndex, shared_runs
from toxcurate.datasets.audit.placeholders import are_placeholders
from toxcurate.schemas.dataset_settings import SplitSettings
from toxcurate.schemas.recipe import Recipe
from toxcurate.text.normalize import normalize

ABSENT = -1  # the key of a row that has none, and the rank of a row that is in no split
_NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True)
class LinkRules:
    """The defaults are for files of unknown origin, where every repeated text counts."""

    groups: tuple[str, ...] = ("recording",)
    stock_phrase_words: int = 0
    near_similarity: float = SplitSettings().near_similarity

    @classmethod
    def of(cls, recipe: Recipe) -> Self:
        settings, spoken = recipe.split, recipe.unit != "comment"
        groups: tuple[str, ...] = ("recording", settings.group_by)
        if settings.group_by == "video":
            groups = ("recording",)
        elif settings.group_by == "speaker" and not spoken:
            groups = ("speaker",)  # Commenters roam, so keeping videos whole too would join everything.
        return cls(groups, settings.stock_phrase_words if spoken else 0, settings.near_similarity)


@dataclass(frozen=True)
class Grouping:
    """Row `rows[i]` is in the group `keys[i]`, and may be in several. A group's rows belong in one split."""

    rows: Indices
    keys: Indices

    @classmethod
    def of(cls, keys: Indices) -> Self:
        rows = np.flatnonzero(keys != ABSENT)
        return cls(rows, keys[rows])

    @classmethod
    def join(cls, parts: Sequence["Grouping"]) -> Self:
        """All the parts' groups, with each part's keys kept apart from the others'."""
        offsets = np.cumsum([0, *(part.key_count for part in parts)])
        keys = [part.keys + offset for part, offset in zip(parts, offsets, strict=False)]
        return cls(np.concatenate([part.rows for part in parts]), np.concatenate(keys))

    @property
    def key_count(self) -> int:
        return int(self.keys.max(initial=-1)) + 1

    @property
    def distinct_keys(self) -> Indices:
        """In order. `np.unique` takes a hundred times as long."""
        return np.flatnonzero(np.bincount(self.keys))

    def only(self, kept: Mask) -> "Grouping":
        return Grouping(self.rows[kept], self.keys[kept])

    def components(self, row_count: int) -> Indices:
        """A number per row, equal for rows that a chain of groups links."""
        return _components(row_count + self.key_count, self.rows, self.keys + row_count)[:row_count]

    def seen_earlier(self, ranks: Indices) -> Mask:
        """The rows that share a key with a row of lower rank."""
        return np.asarray(self.earlier_rows(ranks) != ABSENT)

    def earlier_rows(self, ranks: Indices) -> Indices:
        """Per row, a row of lower rank that it shares a key with, or `ABSENT`."""
        present = self.only(ranks[self.rows] != ABSENT)
        first = present.lowest(_places(ranks), self.key_count)
        return _if_earlier(present.rows, first[present.keys], ranks)

    def disagree(self, values: Indices) -> Mask:
        """Per entry of `rows`: whether the rows that share its key have more than one value."""
        lowest, highest = self.lowest(values, self.key_count), -self.lowest(-values, self.key_count)
        return np.asarray((lowest != highest)[self.keys])

    def lowest(self, ranks: Indices, key_count: int) -> Indices:
        """Per key, the lowest rank among its rows."""
        lowest = np.full(key_count, _NEVER)
        np.minimum.at(lowest, self.keys, ranks[self.rows])
        return lowest


@dataclass(frozen=True)
class Matches:
    """Per row, a row of lower rank that it matches in each way, or `ABSENT`."""

    exact: Indices
    near: Indices  # only where there is no exact match
    group: Indices
    is_stock: Mask  # it only repeats a stock phrase, which is no leak

    @property
    def leaking(self) -> Mask:
        return np.asarray((self.exact != ABSENT) | (self.near != ABSENT) | (self.group != ABSENT))


class TextColumn:
    """One column's texts: which are equal after trimming, equal once normalised, or near."""

    def __init__(self, texts: pd.Series, rules: LinkRules) -> None:
        self.verbatim, distinct = _keys(texts)
        # Sorted, so that the search does not depend on the order of the rows.
        forms = pd.Series([normalize(text) for text in distinct.tolist()], dtype="str")
        form_keys, distinct_forms = pd.factorize(forms.mask(forms == ""), sort=True)
        self.normal = np.append(form_keys, ABSENT).astype(np.int64)[self.verbatim]
        is_short = (forms.str.count(" ") < rules.stock_phrase_words).to_numpy()
        self.is_stock: Mask = np.append(is_short, False)[self.verbatim]
        self._form_count = len(distinct_forms)
        listed = distinct_forms.tolist()
        self._index, self._runs = NearIndex(listed, rules.near_similarity), Grouping(*shared_runs(listed))

    @property
    def equal(self) -> Grouping:
        """Between the texts that are equal once normalised, but for stock phrases."""
        return Grouping.of(np.where(self.is_stock, ABSENT, self.normal))

    def of_rows(self, rows: Indices) -> "TextColumn":
        """It answers as a new column of these rows would, and shares the index of the texts."""
        part = copy(self)
        part.verbatim, part.normal, part.is_stock = (
            self.verbatim[rows],
            self.normal[rows],
            self.is_stock[rows],
        )
        return part

    def clusters(self) -> Grouping:
        """A key for each set of texts that a chain of near pairs joins."""
        among = self.equal.distinct_keys
        cluster = self._runs.components(self._form_count)
        for left, right in self._index.pairs(among, lambda left, right: cluster[left] != cluster[right]):
            cluster[:] = _components(self._form_count, cluster[left], cluster[right])[cluster]
        return Grouping(self.equal.rows, cluster[self.equal.keys])

    def near_earlier(self, ranks: Indices) -> Indices:
        """Per row, a row of lower rank whose text is equal or near once normalised, or `ABSENT`."""
        present = self.equal.only(ranks[self.equal.rows] != ABSENT)
        first = present.lowest(_places(ranks), self._form_count)
        nearest, runs, size = first.copy(), self._runs, len(ranks)
        np.minimum.at(nearest, runs.rows, runs.lowest(first, runs.key_count)[runs.keys])

        def could_tell(left: Indices, right: Indices) -> Mask:
            return (first[left] // size < nearest[right] // size) | (
                first[right] // size < nearest[left] // size
            )

        for left, right in self._index.pairs(present.distinct_keys, could_tell):
            np.minimum.at(nearest, left, first[right])
            np.minimum.at(nearest, right, first[left])
        return _if_earlier(present.rows, nearest[present.keys], ranks)


class Links:
    """The links among a frame's rows. Splitting and auditing both ask it, so they cannot disagree."""

    def __init__(
        self,
        frame: pd.DataFrame,
        rules: LinkRules,
        copies: Sequence[tuple[str, str]] = (),
        wider: "Links | None" = None,
    ) -> None:
        """`wider` has these rows among others, under the same ids and texts, which are not indexed again."""
        self.by_column = {column: Grouping.of(column_keys(frame, column)) for column in rules.groups}
        if copies:
            self.by_column["copies"] = _joined_sources(frame, copies)
        self.groups = Grouping.join(list(self.by_column.values()))
        self._ids = pd.Index(frame.get("id", frame.index))
        if wider:
            rows = wider._ids.get_indexer(self._ids).astype(np.int64)
            self._columns: list[TextColumn] = [column.of_rows(rows) for column in wider._columns]
        else:
            self._columns = _text_columns(frame, rules)
        self.text = self._columns[0]

    def text_clusters(self) -> Grouping:
        return Grouping.join([column.clusters() for column in self._columns])

    def matches(self, ranks: Indices) -> Matches:
        exact = np.where(self.text.is_stock, ABSENT, Grouping.of(self.text.verbatim).earlier_rows(ranks))
        near = np.maximum.reduce([column.near_earlier(ranks) for column in self._columns])
        near[exact != ABSENT] = ABSENT
        stock = Grouping.of(self.text.normal).seen_earlier(ranks) & self.text.is_stock & (near == ABSENT)
        return Matches(exact, near, self.groups.earlier_rows(ranks), stock)


def _places(ranks: Indices) -> Indices:
    """A number per row that sorts by rank, and from which `divmod` gives back the rank and the row."""
    return ranks * len(ranks) + np.arange(len(ranks))


def _if_earlier(rows: Indices, places: Indices, ranks: Indices) -> Indices:
    """Per row, the row at its place among `places`, if that has a lower rank; otherwise `ABSENT`."""
    their_ranks, theirs = np.divmod(places, len(ranks))
    found, is_earlier = np.full(len(ranks), ABSENT), their_ranks < ranks[rows]
    found[rows[is_earlier]] = theirs[is_earlier]
    return found


def _text_columns(frame: pd.DataFrame, rules: LinkRules) -> list[TextColumn]:
    texts = frame.get("text", pd.Series("", frame.index, dtype="str")).fillna("")
    # One sentence may be in Devanagari here and in Roman letters there.
    roman = frame["roman"].mask(frame["roman"].fillna("") == "", texts) if "roman" in frame else texts
    return [TextColumn(column, rules) for column in ([texts, roman] if (roman != texts).any() else [texts])]


def column_keys(frame: pd.DataFrame, column: str) -> Indices:
    """A number per row for its value in a column that may be missing, or empty in places."""
    if column == "recording" and column not in frame:
        column = "source"
    if column not in frame:
        return np.full(len(frame), ABSENT)
    keys = _keys(frame[column])[0]
    if column == "speaker" and "corpus" in frame:  # two corpora may each have a speaker "1"
        pairs = keys * (len(frame) + 1) + _keys(frame["corpus"])[0] + 1
        keys = np.where(keys == ABSENT, ABSENT, pd.factorize(pairs)[0])
    return keys


def _keys(values: pd.Series) -> tuple[Indices, pd.Index]:
    """A number per row for its trimmed value, and the distinct values. A placeholder is `ABSENT`."""
    keys, distinct = pd.factorize(values.astype("str").str.strip())
    is_value = ~are_placeholders(distinct)
    renumbered = np.append(np.where(is_value, np.cumsum(is_value) - 1, ABSENT), ABSENT)
    return renumbered[keys].astype(np.int64), distinct[is_value]


def _joined_sources(frame: pd.DataFrame, copies: Sequence[tuple[str, str]]) -> Grouping:
    ends = pd.DataFrame(list(copies), dtype="str").melt(value_name="source", ignore_index=False)
    rows = pd.DataFrame({"source": frame["source"].array, "row": np.arange(len(frame))})
    joined = ends.reset_index(names="key").merge(rows, on="source")
    return Grouping(joined["row"].to_numpy(np.int64), joined["key"].to_numpy(np.int64))


def _components(size: int, left: Indices, right: Indices) -> Indices:
    graph = coo_array((np.ones(len(left), dtype=bool), (left, right)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)
