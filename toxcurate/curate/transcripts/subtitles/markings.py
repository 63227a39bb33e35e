"""Telling what a cue says from its markings: the names of speakers, and the descriptions of sounds."""

import re
from collections.abc import Iterator, Sequence

from toxcurate.curate.segmenting import SENTENCE_ENDS
from toxcurate.curate.transcripts.subtitles.cues import Cue
from toxcurate.text.cleanup import MASKED_WORD, cleanup_flags

Speech = list[tuple[str | None, str]]  # one cue's speakers, where it names them, each with their words

_NEW_SPEAKER = re.compile(r"(?:[-–—](?!\d)|>>+)\s*")
# WhisperX writes "[SPEAKER_00]:", which a voice tag has become too, and whisper.cpp writes "(speaker 0)".
_TAG = re.compile(r"\[([^\[\]]{1,200})\]:\s*|[\[(]((?i:speaker)[ _]?[\d?]{1,3})[\])]\s*")
_LABEL = re.compile(r"((?:[^\s:\[(]{1,30} ){0,3}[^\s:\[(]{1,30})( ?\([^()]{1,40}\))?:(?:\s+|$)")
_NUMBERED_SPEAKER = re.compile(r"speaker[ _]?\d{1,3}", re.IGNORECASE)
_LEAST_NAMED_SHARE = 0.8  # of a meeting's cues, since Zoom leaves a few without a name

# These are the labels of YouTube's captions and of whisper.cpp, and the commonest of human captioners.
_SOUNDS = frozenset(
    """
    applauding applause beeping beeps bell blank_audio booing cheering cheers chuckles chuckling clapping
    coughing coughs crosstalk crying gasps giggles groans grunts inaudible indistinct laugh laughing laughs
    laughter music noise ringing rings scoffs screaming screams shouting shouts sigh sighing sighs silence
    singing snorts sobbing sobs speaker_turn throat unintelligible whispering whispers
    संगीत प्रशंसा तालियाँ तालियां हंसी हँसी இசை கைதட்டல் சிரிப்பு സംഗീതം ಸಂಗೀತ సంగీతం সঙ্গীত সংগীত موسیقی
    musik musique música musica музыка 音楽 음악 applaus applaudissements aplausos gelächter rires risas risos
    """.split()  # noqa: SIM905
)
# These may stand beside a sound, as in [upbeat music] and (audience laughs).
_QUALIFIERS = frozenset(
    """
    all and audience background both chatter clears continues crowd dramatic gentle instrumental loud
    loudly phone playing plays soft softly tense theme upbeat
    """.split()  # noqa: SIM905
)
_YOUTUBE_MASK = re.compile(r"\[\s*_+\s*\]")
_BRACKETED = re.compile(r"\[[^\[\]]{1,80}\]|\([^()]{1,80}\)|[♪♫]")


def speech_of(cues: Sequence[Cue]) -> Iterator[Speech]:
    """A speaker carries over to the next cue only within a sentence, since others may go unnamed."""
    participants, names, speaker = _participants(cues), _captioned_names(cues), None
    for cue in cues:
        said: Speech = []
        for line in cue.lines:
            if mark := _NEW_SPEAKER.match(line):
                speaker, line = None, line[mark.end() :]
            label = _LABEL.match(line)
            if tag := _TAG.match(line):
                speaker, line = tag[1] or tag[2], _without_mark(line[tag.end() :])
            elif label and label[1] in names:
                speaker, line = label[1], f"{label[2] or ''} {_without_mark(line[label.end() :])}"
            elif label and label[1] in participants:
                speaker, line = label[1] + (label[2] or ""), line[label.end() :]
            if said and said[-1][0] == speaker:
                line = f"{said.pop()[1]} {line}"
            said.append((speaker, line))
        said = [(who, spoken) for who, text in said if (spoken := _without_sounds(text))]
        if said and said[-1][1].endswith(SENTENCE_ENDS):
            speaker = None
        yield said


def _participants(cues: Sequence[Cue]) -> set[str]:
    """Zoom opens every cue with a name and a colon. In any other file, "Listen: ..." was said."""
    opening = [label[1] for cue in cues if cue.lines and (label := _LABEL.match(cue.lines[0]))]
    return set(opening) if len(opening) >= max(2, _LEAST_NAMED_SHARE * len(cues)) else set()


def _captioned_names(cues: Sequence[Cue]) -> set[str]:
    """Captions for the deaf put a name in capitals, and transcription services write "Speaker 1:"."""
    names = set()
    for line in (line for cue in cues for line in cue.lines):
        if label := _LABEL.match(_without_mark(line)):
            name, words = label[1], label.string[label.end() :]
            stands_out = name.isupper() and (line.startswith(">>") or not words.isupper())
            if stands_out or _NUMBERED_SPEAKER.fullmatch(name):
                names.add(name)
    return names


def _without_mark(line: str) -> str:
    mark = _NEW_SPEAKER.match(line)
    return line[mark.end() :] if mark else line


def _without_sounds(text: str) -> str:
    """[Music] and (laughs) were not spoken. Other text in brackets, such as [bleep], may have been."""
    text = _YOUTUBE_MASK.sub("[__]", text)
    spoken = _BRACKETED.sub(lambda found: " " if _is_sound(found[0]) else found[0], text)
    if spoken != text:
        spoken = re.sub(r" +([,.!?]+)(?!\S)", r"\1", spoken)
    return " ".join(spoken.split())


def _is_sound(bracketed: str) -> bool:
    if bracketed in ("♪", "♫"):
        return True
    words = set(bracketed[1:-1].casefold().replace(",", " ").split()) - _QUALIFIERS
    return bool(words) and words <= _SOUNDS and MASKED_WORD not in cleanup_flags(bracketed)
