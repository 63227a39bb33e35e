"""Telling a channel's intro or outro, which ties no videos together, from a copy or an excerpt, which does.

The sound cannot tell them apart, so its place must: a theme is short, and lies at the same end of recordings
that are mostly something else. A mistake leaks nothing, since no export holds a theme's repeats.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from toxcurate.workspace.queries.copies import SharedStretch

_LONGEST_SECONDS, _LARGEST_SHARE = 35, 0.75
# A teaser may come before an intro, and bloopers after an outro.
_LONGEST_LEAD_SECONDS, _LONGEST_LEAD_SHARE = 120, 0.25
# Two recordings alone are weak evidence, so there it must be at the very end, and under half of each.
_FLUSH_SECONDS, _LARGEST_SHARE_IN_A_PAIR = 5, 0.5
# A series' theme is still its theme in the middle of a special, or uploaded alone.
_LARGEST_SHARE_IN_A_SERIES = 1 / 3
_EDGE_TOLERANCE_SECONDS = 3


@dataclass
class _Candidate:
    """Part of a recording that others have at the same end."""

    start: float
    end: float
    share: float  # of the recording
    others: set[str] = field(default_factory=set)
    is_flush: bool = False

    @property
    def is_theme(self) -> bool:
        return self.is_flush or len(self.others) > 1

    @property
    def is_series_theme(self) -> bool:
        return len(self.others) > 1 and self.share <= _LARGEST_SHARE_IN_A_SERIES

    def holds(self, start: float, end: float) -> bool:
        return self.start - _EDGE_TOLERANCE_SECONDS <= start and end <= self.end + _EDGE_TOLERANCE_SECONDS

    def is_at(self, start: float, end: float) -> bool:
        return max(abs(self.start - start), abs(self.end - end)) <= _EDGE_TOLERANCE_SECONDS


def themes_among(stretches: Sequence[SharedStretch], durations: Mapping[str, float]) -> set[SharedStretch]:
    """`durations` has the seconds of each source that is one file."""
    candidates, themes = _candidates(stretches, durations), set()
    for stretch in stretches:
        around = [
            [part for part in candidates.get(source, ()) if part.is_theme and part.holds(start, end)]
            for source, start, end in _sides(stretch)
        ]
        if all(around) or any(part.is_series_theme for side in around for part in side):
            themes.add(stretch)
    return themes


def _sides(stretch: SharedStretch) -> Iterator[tuple[str, float, float]]:
    yield stretch.source, stretch.start, stretch.end
    yield stretch.original, stretch.original_start, stretch.original_start + stretch.end - stretch.start


def _candidates(
    stretches: Sequence[SharedStretch], durations: Mapping[str, float]
) -> dict[str, list[_Candidate]]:
    found: dict[str, list[_Candidate]] = defaultdict(list)
    for stretch in stretches:
        seconds, sides = stretch.end - stretch.start, list(_sides(stretch))
        shorter = min(durations.get(source, 0) for source, *_ in sides)
        if seconds > min(_LONGEST_SECONDS, _LARGEST_SHARE * shorter):
            continue
        before = max(start for _, start, _ in sides)
        after = max(durations[source] - end for source, _, end in sides)
        if (lead := min(before, after)) > min(_LONGEST_LEAD_SECONDS, _LONGEST_LEAD_SHARE * shorter):
            continue
        for (source, start, end), (other, *_) in (sides, sides[::-1]):
            if not (part := next((part for part in found[source] if part.is_at(start, end)), None)):
                found[source].append(part := _Candidate(start, end, seconds / durations[source]))
            part.others.add(other)
            part.is_flush |= lead <= _FLUSH_SECONDS and seconds < _LARGEST_SHARE_IN_A_PAIR * shorter
    return found
