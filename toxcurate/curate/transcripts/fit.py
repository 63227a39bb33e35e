"""Whether subtitles, or a recogniser's JSON, belong to a recording: by their length and their language."""

import re
from collections.abc import Iterable
from math import inf
from pathlib import Path

from toxcurate.curate.transcripts.subtitles.cues import parse_cues
from toxcurate.curate.transcripts.subtitles.storing import subtitle_text
from toxcurate.curate.transcripts.timed_words import read_timed_words
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import language_code
from toxcurate.schemas.records import Source, Span

_LINGERING_SECONDS = 5.0  # YouTube's last caption is timed to stay on the screen after the video has ended
_LANGUAGE_HEADER = re.compile(r"WEBVTT.*\n(?:Kind:.*\n)?Language: *([\w-]+)")  # as YouTube writes it
# ISO 639-2's second code for some languages, which Matroska and subtitle sites use, and yt-dlp does not know.
_LIBRARY_CODES = {
    **{"alb": "sq", "arm": "hy", "baq": "eu", "bur": "my", "chi": "zh", "cze": "cs", "dut": "nl"},
    **{"fre": "fr", "geo": "ka", "ger": "de", "gre": "el", "ice": "is", "mac": "mk", "mao": "mi"},
    **{"may": "ms", "per": "fa", "rum": "ro", "slo": "sk", "tib": "bo", "wel": "cy"},
}


def language_of(tag: str) -> str | None:
    """The language in a tag such as en, en-US, en-orig or eng. None where the tag names none."""
    try:
        code = language_code(tag)
    except ValueError:
        return None
    if len(code) == 3:
        from yt_dlp.utils import ISO639Utils  # Few files need it, and the others should not wait for it.

        code = ISO639Utils.long2short(code) or _LIBRARY_CODES.get(code, code)
    return None if code == "und" else code


def is_language(code: str) -> bool:
    """Whether the code may name a language. Those of three letters are too many to list."""
    from yt_dlp.utils import ISO639Utils

    if len(code) == 2:
        return ISO639Utils.short2long(code) is not None or code == "jw"  # Whisper's code for Javanese
    return code != "und"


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
