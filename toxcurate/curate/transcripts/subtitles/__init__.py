"""Words from an SRT or WebVTT file, for sources that need no transcription."""

from toxcurate.curate.transcripts.subtitles.cues import MAX_LINE_CHARACTERS
from toxcurate.curate.transcripts.subtitles.storing import MAX_SUBTITLE_BYTES
from toxcurate.curate.transcripts.subtitles.words import read_subtitles, spread_words

__all__ = ["MAX_LINE_CHARACTERS", "MAX_SUBTITLE_BYTES", "read_subtitles", "spread_words"]
