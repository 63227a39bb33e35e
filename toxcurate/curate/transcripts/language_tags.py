"""The language that a tag names, as subtitles, media files and curators write it."""

from toxcurate.schemas.recipe import language_code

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
