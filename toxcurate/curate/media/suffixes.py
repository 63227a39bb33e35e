"""The suffixes of clips, and of files that are taken for media. Only its content tells what one holds."""

from pathlib import PurePath

CLIP_SUFFIXES = {"video": ".mp4", "audio": ".wav"}
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".dv", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"}
    | {".mts", ".mxf", ".ogv", ".rm", ".ts", ".vob", ".webm", ".wmv"}
)
AUDIO_SUFFIXES = frozenset(
    {".aac", ".ac3", ".aif", ".aifc", ".aiff", ".amr", ".ape", ".au", ".caf", ".eac3", ".flac", ".m4a"}
    | {".m4b", ".mka", ".mp2", ".mp3", ".oga", ".ogg", ".opus", ".sph", ".w64", ".wav", ".weba", ".wma"}
    | {".wv"}
)


def is_media_name(path: PurePath) -> bool:
    suffix = path.suffix.lower()
    return suffix in VIDEO_SUFFIXES or suffix in AUDIO_SUFFIXES
