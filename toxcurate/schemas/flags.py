"""Flags mark doubtful material with a reason, in place of deleting it."""

from collections.abc import Iterable

# The transcriber doubts the text. Such clips are often the abusive ones: they go out marked for correction.
DOUBT_FLAGS = frozenset(
    {"low_confidence", "gibberish", "missed_speech", "faint_speech", "unaligned", "repetition"}
)
# People have proposed other texts, and none is accepted yet. Resolving sets it, and clears it.
DISPUTED_TRANSCRIPT = "disputed_transcript"
# Subtitles show a second voice in the clip, whose words are in another item.
OVERLAPPING_SPEECH = "overlapping_speech"
# These only suggest a clean-up or describe the item. Any other flag, a curator's own included, keeps the
# item from annotators and exports until `curate edit` clears it. A source's flags are copied to its items.
ADVISORY_FLAGS = DOUBT_FLAGS | {
    DISPUTED_TRANSCRIPT,
    "stammer",
    "stray_symbol",
    "masked_word",
    OVERLAPPING_SPEECH,
    "no_video",
    "unheard_track",
}

DUPLICATE_RECORDING = "duplicate_recording"  # an earlier source has this speech; triggers set and clear it
HELD_ELSEWHERE = "held_elsewhere"  # it repeats held or redacted speech; only triggers clear it
MISSING_MEDIA = "missing_media"  # set on import, and set or dropped on export
WITHHELD_CLIP = "withheld_clip"  # in exports alone: the clip speaks a phone number or an e-mail address

# The flags that the program sets. They describe one item. Any other is a curator's own, and places a hold on
# the item's stretch of the recording.
AUTOMATIC_FLAGS = ADVISORY_FLAGS | {
    "truncated",
    "mostly_english",
    "too_short",
    "too_long",
    "no_audio",
    "no_speech",
    "changed_clip",
    DUPLICATE_RECORDING,
    HELD_ELSEWHERE,
    MISSING_MEDIA,
}


def is_held(flags: Iterable[str]) -> bool:
    return not ADVISORY_FLAGS.issuperset(flags)


def is_held_from_export(flags: Iterable[str]) -> bool:
    """A row without its clip cannot be labelled, but its text and imported label can be shared."""
    return is_held(flag for flag in flags if flag != MISSING_MEDIA)


def is_doubted(flags: Iterable[str]) -> bool:
    return not DOUBT_FLAGS.isdisjoint(flags)
