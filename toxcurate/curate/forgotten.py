"""Knowing a forgotten source by its sound, when it returns in another file.

What is kept is its fingerprint, and roughly when someone spoke. Four times a second, the fingerprint says
whether the sound's broadest shapes rise or fall. It has no loudness, no pitch and nothing as quick as a
syllable, so it can confirm a recording that someone already has, but gives back neither sound nor words.
"""

import math
from collections import defaultdict
from functools import cache, partial
from typing import NamedTuple

from toxcurate.curate.media.landmarks import (
    Agreement,
    Fingerprint,
    agreements,
    sounding_seconds,
)
from toxcurate.schemas.records import MOST_OF_A_RECORDING
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import copies
from toxcurate.workspace.queries.copies import ForgottenSound
from toxcurate.workspace.queries.sources import transcript_origin

_LONGEST_PAUSE_SECONDS = 2  # within a run of speech
_LEAST_SPEECH_SECONDS = 3  # A stretch of music may take in the edge of a run of speech.


class ForgottenMatch(NamedTuple):
    """From `start` to `end` seconds, a new file has sound of the forgotten `source`."""

    source: str
    start: float
    end: float
    is_return: bool  # false if it may be another video with the same intro or music

    def advice(self, new_id: str) -> str:
        found = f"From {self.start:.0f} to {self.end:.0f} s it has the sound of {self.source}"
        if self.is_return:
            return (
                f"{found}, which was purged by `curate forget`, so it stays out. If it is another recording, "
                f"run `curate part {new_id} {self.source}` and scrape it again."
            )
        return (
            f"{found}, which was purged by `curate forget`. If that is more than an intro or music, "
            f"run `curate forget {new_id}`."
        )


def remember_sound(workspace: Workspace, source_id: str) -> None:
    """Call it before the source is deleted, in the same transaction."""
    speech: list[tuple[float, float]] = []
    for word in sorted(copies.spoken_words(workspace, source_id)):
        start, end = math.floor(word.start), math.ceil(word.end)
        if speech and start - speech[-1][1] <= _LONGEST_PAUSE_SECONDS:
            speech[-1] = speech[-1][0], max(end, speech[-1][1])
        else:
            speech.append((start, end))
    is_transcribed = transcript_origin(workspace, source_id) is not None
    copies.keep_forgotten_sounds(workspace, source_id, speech if is_transcribed else None)


def find_forgotten(
    workspace: Workspace, source_id: str, fingerprint: Fingerprint | None
) -> ForgottenMatch | None:
    """The surest match, but for those with a source that the curator has parted from this one."""
    if fingerprint is None or not copies.has_forgotten_sounds(workspace):
        return None
    stored = cache(partial(copies.get_forgotten_sound, workspace))
    look_up = partial(copies.find_forgotten_landmarks, workspace)
    by_sound = defaultdict(list)
    for agreement in agreements(fingerprint, look_up, lambda number: stored(number).outline):
        by_sound[agreement.other].append(agreement)
    parted, seconds, matches = (
        copies.decided_with(workspace, source_id, "part"),
        sounding_seconds(fingerprint.outline),
        [],
    )
    for number, shared in by_sound.items():
        sound = stored(number)
        is_return = _is_return(sound, shared, seconds)
        is_only_music = sound.speech is not None and not _shares_speech(sound.speech, shared)
        if sound.source not in parted and (is_return or not is_only_music):
            start, end = min(part.start for part in shared), max(part.end for part in shared)
            matches.append(ForgottenMatch(sound.source, start, end, is_return))
    return max(matches, key=lambda match: (match.is_return, match.end - match.start), default=None)


def _is_return(sound: ForgottenSound, shared: list[Agreement], new_seconds: float) -> bool:
    seconds = sum(part.end - part.start for part in shared)
    is_most_of_new = seconds >= MOST_OF_A_RECORDING * new_seconds
    is_most_of_forgotten = seconds >= MOST_OF_A_RECORDING * sounding_seconds(sound.outline)
    if sound.speech is None:  # It may have been a piece of music, which a longer video may use too.
        return is_most_of_new or (is_most_of_forgotten and seconds >= new_seconds / 2)
    if _shares_speech(sound.speech, shared):
        return is_most_of_new or is_most_of_forgotten
    return is_most_of_new and is_most_of_forgotten


def _shares_speech(speech: list[tuple[float, float]], shared: list[Agreement]) -> bool:
    seconds = 0.0
    for part in shared:
        part_end = part.other_start + part.end - part.start
        seconds += sum(max(0, min(end, part_end) - max(start, part.other_start)) for start, end in speech)
    return seconds >= _LEAST_SPEECH_SECONDS
