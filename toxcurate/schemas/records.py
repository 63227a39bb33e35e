"""The records that the stages hand to each other. Times are seconds from the start of the source."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

SourceKind = Literal["media", "comments", "imported"]
SourceState = Literal["ready", "failed", "unavailable", "filtered"]
ItemOrigin = Literal["cut", "edit", "comment", "table", "import"]
Role = Literal["candidate", "annotator", "expert"]
JudgmentOutcome = Literal["answered", "bad-clip", "skipped", "invalid", "withdrawn"]
OutcomeStatus = Literal["done", "skipped", "failed"]

MOST_OF_A_RECORDING = 0.75  # A recording that shares this much of its length with another is a copy of it.
# Where the times of a transcript's words come from: each was measured in the "speech", all are estimated
# from cues as in "subtitles", or they are "mixed", because the recogniser left some words untimed.
TranscriptOrigin = Literal["speech", "mixed", "subtitles"]

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True, slots=True)
class Source:
    """A video or audio file, a video's comments, or the origin of imported rows."""

    id: str
    kind: SourceKind = "media"
    state: SourceState = "ready"
    reason: str | None = None  # a short code for the state, such as "private"
    detail: str | None = None  # the same in a sentence, with the remedy
    url: str | None = None
    title: str | None = None
    channel: str | None = None
    channel_id: str | None = None
    published: str | None = None  # ISO date
    licence: str | None = None
    corpus: str | None = None
    language: str | None = None
    content_hash: str | None = None
    duration: float | None = None
    has_video: bool = False
    has_audio: bool = False
    media: str | None = None  # relative to the workspace
    subtitles: str | None = None  # relative to the workspace
    hindi_share: float | None = None
    mixing_index: float | None = None
    flags: tuple[str, ...] = ()
    chosen_language: str | None = None  # a curator's, in place of the recipe's
    recogniser: str | None = None  # the model or program that made its words


@dataclass(frozen=True, slots=True)
class Word:
    start: float
    end: float
    text: str  # as transcribed, with its punctuation; `text.spacing` decides the spaces around it
    confidence: float | None = None  # the estimated probability that this is the word that was said
    flags: tuple[str, ...] = ()
    sounds_like: tuple[str, ...] = ()  # the lexicon's words that may have been said here instead
    speaker: str | None = None
    turn: int = 0  # numbers the stretches of one speaker's words, which may overlap in time


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a source: detected speech, or a stretch whose transcript is in doubt for `reason`."""

    start: float
    end: float
    reason: str = "speech"


@dataclass(frozen=True)
class Recording:
    """A media file to transcribe. Its transcript, or its failure, comes back under the same `key`."""

    key: str
    path: Path
    language: str | None = None  # None: detect it


@dataclass(frozen=True)
class Transcript:
    """What a recogniser made of a recording."""

    key: str
    language: str | None  # None where it was to be detected, and was not
    duration: float
    words: list[Word]  # in the order of their middles
    speech: list[Span]  # the cues, where the origin is "subtitles"
    doubts: list[Span] = field(default_factory=list)
    origin: TranscriptOrigin = "speech"
    recogniser: str | None = None  # the model or program, as exports name it


@dataclass(frozen=True)
class Failure:
    """Why a recording has no transcript."""

    key: str
    reason: str  # a short code
    detail: str  # the cause and the remedy


@dataclass(frozen=True, slots=True)
class Item:
    """What gets labelled: an utterance, a fixed window or a comment."""

    id: str
    source: str
    origin: ItemOrigin
    start: float | None = None
    end: float | None = None
    text: str = ""
    roman: str = ""
    speaker: str | None = None  # for a comment, its author's pseudonym
    hindi_share: float | None = None
    mixing_index: float | None = None
    flags: tuple[str, ...] = ()
    video: str | None = None  # relative to the workspace; None until the clip is first needed
    audio: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)  # columns of an imported row, to write them back
    confidence: float | None = None  # the mean of its words'; None for text that a person wrote
    sounds_like: tuple[str, ...] = ()  # its words'; for curators and ranking, never for annotators


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a command did with one input. `skipped` means that there was nothing to do."""

    subject: str
    status: OutcomeStatus
    reason: str | None = None  # a short code
    detail: str | None = None  # a sentence; for a failure, the cause and the remedy
    counts: dict[str, int] = field(default_factory=dict)
