"""Dropping the descriptions of sounds. Other text in brackets may have been said, so it stays."""

import re

from toxcurate.text.cleanup import MASKED_WORD, cleanup_flags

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


def without_sounds(text: str) -> str:
    """[Music] and (laughs) were not spoken. A swear word behind [bleep] or [ __ ] was."""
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
