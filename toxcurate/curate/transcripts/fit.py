"""Whether subtitles, or a recogniser's JSON, belong to a recording: by their length and their language."""

import re
from collections.abc import Iterable
from math import inf
from pathlib import Path

from toxcurate.curate.transcripts.language_tags import language_of
from toxcurate.curate.transcripts.subtitles.cues import parse_cues
from toxcurate.curate.transcripts.subtitles.storing import subtitle_text
from toxcurate.curate.transcripts.timed_words import read_timed_words
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Source, Span

_LINGERING_SECONDS = 5.0  # YouTube's last caption is timed to stay on the screen after the video has ended
_LANGUAGE_HEADER = re.compile(r"WEBVTT.*\n(?:Kind:.*\n)?Language: *([\w-]+)")  # as YouTube writes it


def spoken_languages(source: Source, *stated: str | None) -> set[str]:
    """The language that a curator chose for this source, or else all those that are `stated` elsewhere."""
    if source.chosen_language:
        return {source.chosen_language}
    return {language for language in stated if language}


def misfit(path: Path, language: str | None, spoken: Iterable[str], duration: float) -> str | None:
    """Why the file is not of this recording, as a clause. `language` is what the file's name says.

    A damaged file gets no objection here, since reading its words names the fault and its line.
    """
    try:
        spans, declared = _spans_and_language(path)
    except CurateError:
        spans, declared = [], None
    language = language or declared
    if language and (others := sorted(set(spoken) - {language})):
        return f"its language is {language}, and the speech is stated to be in {others[0]}"
    if any(span.start >= duration or span.end > duration + _LINGERING_SECONDS for span in spans):
        return f"it runs to {max(span.end for span in spans):g} s, and the media lasts {duration:g} s"
    return None


def _spans_and_language(path: Path) -> tuple[list[Span], str | None]:
    if path.suffix.lower() == ".json":
        found = read_timed_words(path, inf)
        return found.speech, found.language
    text = subtitle_text(path)
    header = _LANGUAGE_HEADER.match(text)
    spans = [Span(cue.start, cue.end) for cue in parse_cues(text, path.name) if cue.lines]
    return spans, language_of(header[1]) if header else None
