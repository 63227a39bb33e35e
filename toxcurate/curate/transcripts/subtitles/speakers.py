"""Telling what was said from who said it, and from descriptions of sounds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from toxcurate.curate.segmenting import SENTENCE_ENDS
from toxcurate.curate.transcripts.subtitles.cues import Cue
from toxcurate.text.cleanup import MASKED_WORD, cleanup_flags

Speech = list[tuple[str | None, str]]  # one cue's speakers, where it names them, each with their words

_NEW_SPEAKER = re.compile(r"(?:[-–—](?!\d)|>>+)\s*")
_TAG = re.compile(r"\[([^\[\]]{1,200})\]:\s*|[\[(]((?i:speaker)[ _]?\w{1,3})[\])]\s*")
_LABEL = re.compile(r"((?:[^\s:\[(]{1,30} ){0,3}[^\s:\[(]{1,30})(?: ?\([^()]{1,40}\))?:(?:\s+|$)")
_NUMBERED_SPEAKER = re.compile(r"speaker[ _]?\w{1,3}", re.IGNORECASE)
_YOUTUBE_MASK = re.compile(r"\[\s*_+\s*\]")
_ASIDE = re.compile(r"\[[^\[\]]{1,80}\]|\([^()]{1,80}\)|[♪♫]")
_SOUND = re.compile(r"\((?:laugh|chuckl|sigh|cough|gasp|applau|cheer|music|inaudible)\w*\)", re.IGNORECASE)


def speech_of(cues: Sequence[Cue]) -> Iterator[Speech]:
    """A speaker carries over to the next cue only within a sentence, since others may go unnamed."""
    names, speaker = _names(cues), None
    for cue in cues:
        said: Speech = []
        for line in cue.lines:
            if mark := _NEW_SPEAKER.match(line):
                speaker, line = None, line[mark.end() :]
            if (label := _TAG.match(line) or _LABEL.match(line)) and (label.re is _TAG or label[1] in names):
                speaker, line = label[label.lastindex or 1], line[label.end() :]
                line = line[mark.end() :] if (mark := _NEW_SPEAKER.match(line)) else line
            if said and said[-1][0] == speaker:
                line = f"{said.pop()[1]}\n{line}"
            said.append((speaker, line))
        said = [(who, spoken) for who, text in said if (spoken := _without_descriptions(text))]
        if said and said[-1][1].endswith(SENTENCE_ENDS):
            speaker = None
        yield said


def _names(cues: Sequence[Cue]) -> set[str]:
    """What stands before a colon is a name only on some evidence: "Listen: ..." was said."""
    names, uses = set(), Counter[str]()
    for line in (line for cue in cues for line in cue.lines):
        mark = _NEW_SPEAKER.match(line)
        if label := _LABEL.match(line, mark.end() if mark else 0):
            name, words = label[1], line[label.end() :]
            uses[name] += 1
            stands_out = name.isupper() and not words.isupper()
            if stands_out or _NUMBERED_SPEAKER.fullmatch(name) or (line.startswith(">>") and name.isupper()):
                names.add(name)
    if uses.total() >= max(2, len(cues) / 2):  # as Zoom writes them
        names |= {name for name in uses if not any(word.islower() for word in name.split()) or uses[name] > 1}
    return names | {name for name, count in uses.items() if count > 2 and (name.isupper() or name.istitle())}


def _without_descriptions(text: str) -> str:
    """[Music] and (laughs) were not spoken. A swear word behind [bleep] or [ __ ] was."""
    text = _YOUTUBE_MASK.sub("[__]", text)

    def replacement(aside: re.Match[str]) -> str:
        if MASKED_WORD in cleanup_flags(aside[0]):
            return aside[0]
        opens_line = text[aside.start() - 1 : aside.start()] in ("", "\n")
        is_spoken = aside[0][0] == "(" and not (
            opens_line or aside[0].isupper() or _SOUND.fullmatch(aside[0])
        )
        return aside[0] if is_spoken else " "

    spoken = (
        re.sub(r" +([,.!?]+)(?!\S)", r"\1", _ASIDE.sub(replacement, text)) if _ASIDE.search(text) else text
    )
    return " ".join(spoken.split())
