"""Choosing, among the subtitles and transcripts beside a media file, the one that fits it."""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from toxcurate.curate.scraping import intake
from toxcurate.curate.scraping.descriptions import Description
from toxcurate.curate.transcripts.fit import misfit, spoken_languages
from toxcurate.curate.transcripts.language_tags import language_of
from toxcurate.curate.transcripts.subtitles.storing import drop_subtitles, is_stored, store_subtitles
from toxcurate.curate.transcripts.timed_words import transcript_kind
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Source
from toxcurate.workspace import Workspace

_SUFFIXES = (".json", ".srt", ".vtt")
# Timed words come first. Cues come before a recogniser's segments, since someone may have corrected them.
_PREFERENCE = {"words": 0, "cues": 1, "segments": 2, "damaged": 2}
_MOST_NOTES = 2  # YouTube offers subtitles in over a hundred languages


class _Sidecar(NamedTuple):
    path: Path
    tag: str  # "en-US" in talk.en-US.vtt, and empty in talk.vtt


def add_subtitles(
    workspace: Workspace, source: Source, media: Path, description: Description | None
) -> list[str]:
    """Stores the best file that fits the source. Returns why those that would have been better do not."""
    sidecars = _sidecars(media)
    # yt-dlp marks the captions that were made from the sound itself, whose language is therefore spoken.
    originals = [language_of(sidecar.tag) for sidecar in sidecars if sidecar.tag.endswith("-orig")]
    described = language_of(description.language) if description else None
    spoken = spoken_languages(source, workspace.recipe.language, *([described] if described else originals))
    tagged = {language_of(sidecar.tag) for sidecar in sidecars}
    if not (spoken or description) and len(tagged) == 1:  # the file's name is all that is stated
        spoken = {language for language in tagged if language}
    notes = []
    for sidecar in _best_first(sidecars, spoken):
        if objection := _objection(workspace, source, sidecar, spoken, description):
            notes.append(f"{sidecar.path.name} is not used: {objection}.")
            continue
        folder = intake.source_folder(workspace, source.id)
        try:
            store_subtitles(workspace, source, sidecar.path, folder, language_of(sidecar.tag))
        except CurateError as error:
            return [f"Its subtitles were left out. {error}"]
        return notes[:_MOST_NOTES]
    if any(is_stored(workspace, source, sidecar.path) for sidecar in sidecars):
        drop_subtitles(workspace, source)
    return notes[:_MOST_NOTES]


def _objection(
    workspace: Workspace, source: Source, sidecar: _Sidecar, spoken: set[str], description: Description | None
) -> str | None:
    language, duration = language_of(sidecar.tag), source.duration or 0
    # A section starts at a key frame near the time that was asked for, so shifting the cues would be a guess.
    is_downloaded = sidecar.tag and _kind(sidecar.path) == "cues"  # yt-dlp names the language of each file
    if is_downloaded and description and not description.is_whole(duration):
        return "the media is not the whole video, so the times may be wrong"
    objection = misfit(sidecar.path, language, spoken, duration)
    if not (objection or spoken) and language and not is_stored(workspace, source, sidecar.path):
        objection = "it may be a translation, since neither curate.toml nor an .info.json gives the language"
    if objection and language and spoken != {language}:
        command = f"curate transcribe --source {source.id} --language {language}"
        return f"{objection}. If the speech is in {language}, run `{command}` and scrape the file again"
    return objection


def _best_first(sidecars: list[_Sidecar], spoken: set[str]) -> list[_Sidecar]:
    """Ranks subtitle files. Where Hindi is spoken, talk.hi.srt beats talk.hi-IN.srt, then talk.srt."""
    ranked = []
    for sidecar in sidecars:
        if kind := _kind(sidecar.path):
            is_foreign = bool(sidecar.tag) and spoken != {language_of(sidecar.tag)}
            ranked.append(((is_foreign, _PREFERENCE[kind], not sidecar.tag, sidecar.tag), sidecar))
    return [sidecar for _, sidecar in sorted(ranked)]


def _kind(path: Path) -> str | None:
    return transcript_kind(path) if path.suffix.lower() == ".json" else "cues"


def _sidecars(media: Path) -> list[_Sidecar]:
    """The subtitle files of talk.wav: talk.srt or talk.wav.srt, with or without a language."""
    by_name = _sidecars_in(media.parent.absolute(), media.parent.stat().st_mtime_ns)
    found = [*by_name.get(media.stem.casefold(), []), *by_name.get(media.name.casefold(), [])]
    return [sidecar for sidecar in found if sidecar.tag.casefold() != media.suffix[1:].casefold()]


@lru_cache(maxsize=64)
def _sidecars_in(folder: Path, _modified: int) -> dict[str, list[_Sidecar]]:
    """A folder's subtitle files, by the name of their media. It is cached, as there may be thousands."""
    found: dict[str, list[_Sidecar]] = defaultdict(list)
    for path in folder.iterdir():
        if path.suffix.lower() in _SUFFIXES and path.is_file():
            found[path.stem.casefold()].append(_Sidecar(path, ""))
            name, _, tag = path.stem.rpartition(".")
            if name and (language_of(tag) or tag == "und"):
                found[name.casefold()].append(_Sidecar(path, tag if language_of(tag) else ""))
    return found
