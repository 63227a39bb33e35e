"""Text that is shown more often than it was said. What was really said again must stay."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from toxcurate.curate.transcripts.subtitles.cues import Cue

# Seconds.
_TOUCHING = 0.1  # some tools leave two frames between cues
_FLASH = 0.05  # YouTube scrolls a line up in a cue of 10 ms
_LEAST_ROLLING_SHARE = 1 / 3  # of the cues, since a pause or a short line starts the display afresh


def without_repeats(cues: list[Cue]) -> list[Cue]:
    """`cues` are in order of their start."""
    cues = list({(cue.start, cue.end, cue.highlighted, *cue.lines): cue for cue in cues}.values())
    has_inline_times = any(cue.word_starts for cue in cues)
    cues = list(_highlights_joined(cues))
    return list(_unrolled(cues)) if _are_rolling(cues, has_inline_times) else cues


def _highlights_joined(cues: list[Cue]) -> Iterator[Cue]:
    """Whisper's `--highlight_words` shows a line again for each word, which also times the words."""
    first = 0
    while first < len(cues):
        end, reached = first + 1, cues[first].highlighted
        while end < len(cues) and cues[end].lines == cues[first].lines:
            cue = cues[end]
            # A cue with no highlight is a pause between two words. A highlight that goes back is a repeat.
            if cue.highlighted <= reached and (cue.highlighted or not _touch(cues[end - 1], cue)):
                break
            end, reached = end + 1, max(reached, cue.highlighted)
        run, words = cues[first:end], cues[first].words
        first = end
        if len(run) > 1 and reached:
            starts = [(words[cue.highlighted - 1], cue.start) for cue in run if cue.highlighted]
            yield replace(run[0], end=run[-1].end, word_starts=starts)
        else:
            yield from run


def _are_rolling(cues: list[Cue], has_inline_times: bool) -> bool:
    """One cue may start as another ended by chance, so it takes the file's habit to tell."""
    carrying = [cue for before, cue in pairwise(cues) if _carried(before, cue)]
    from_youtube = has_inline_times or any(map(_is_flash, carrying))
    return from_youtube or len(carrying) >= max(2, _LEAST_ROLLING_SHARE * len(cues))


def _carried(before: Cue, cue: Cue) -> int:
    """How many of the cue's first words are the last lines of the one before it, still on the screen."""
    words = cue.words
    for first in range(len(before.lines) if _touch(before, cue) else 0):
        kept = " ".join(before.lines[first:]).split()
        # The same text again is said again, unless it only flashes by, or is what a scroll has left.
        is_held = _is_flash(cue) or (first > 0 and len(cue.lines) == 1)
        if words[: len(kept)] == kept and (len(words) > len(kept) or is_held):
            return len(kept)
    return 0


def _unrolled(cues: list[Cue]) -> Iterator[Cue]:
    growing = replace(cues[0])
    for before, cue in pairwise(cues):
        carried, lines = _carried(before, cue), list(cue.lines)
        while lines and carried >= len(lines[0].split()):
            carried -= len(lines.pop(0).split())
        if carried:  # the last line has grown by a word or two
            added = lines[0].split()[carried:]
            growing.lines = [*growing.lines[:-1], " ".join([*growing.lines[-1:], *added]), *lines[1:]]
            growing.word_starts.append((added[0], cue.start))
            growing.end = cue.end
        elif lines:
            yield growing
            growing = replace(cue, lines=lines)
    yield growing


def _is_flash(cue: Cue) -> bool:
    return cue.end - cue.start < _FLASH


def _touch(before: Cue, cue: Cue) -> bool:
    return cue.start - before.end < _TOUCHING
