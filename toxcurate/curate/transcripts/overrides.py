"""What a curator asked for in place of the recipe's settings for transcription.

The last `--model` and `--subtitles` are kept so that the advice to go on does not switch to another model.
"""

import json
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from toxcurate.curate.transcripts.language_tags import is_language, language_of
from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.schemas.recipe import language_code
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.sources import get_source, update_source
from toxcurate.workspace.queries.stage_runs import progress_of, restamp_transcript, transcription_settings

_KEY = "transcribe_overrides"


class Overrides(NamedTuple):
    """A command's `--model` and `--subtitles`. None leaves the recipe's setting."""

    model: str | None = None
    subtitles: bool | None = None

    def __str__(self) -> str:
        """The options as they are typed."""
        options = []
        if self.model is not None:
            options += ["--model", self.model]
        if self.subtitles is not None:
            options.append("--subtitles" if self.subtitles else "--no-subtitles")
        return shlex.join(options)


def choose_language(workspace: Workspace, sources: Iterable[str] | None, language: str) -> list[str]:
    """Sets these sources' language, or with "auto" clears it, and returns their ids.

    A source whose language changes awaits transcription from then on, and keeps its words meanwhile.
    """
    code = chosen_code(sources, language)
    with workspace.transaction():
        chosen = progress_of(workspace, sources)
        for source_id, progress in chosen.items():
            if not (progress.needs_words and (source := get_source(workspace, source_id))):
                raise CurateError(
                    f"{source_id} is not transcribed: it has no sound here, or its items need no transcript. "
                    "Leave it out."
                )
            if code != source.chosen_language:
                update_source(workspace, source_id, chosen_language=code)
                restamp_transcript(workspace, source_id, digest("another language"))
    return list(chosen)


def chosen_code(sources: Iterable[str] | None, language: str) -> str | None:
    """The code that a curator means, or None for "auto". Refuses what cannot be stored for these sources."""
    if sources is None:
        raise CurateError("Name the sources with --source. For all of them, set `language` in curate.toml.")
    if language.strip().lower() == "auto":
        return None
    try:
        code = language_code(language)
    except ValueError as error:
        raise CurateError(f"{error}, or auto.") from None
    if not is_language(code):
        raise CurateError(f"{language!r} is not a language code; use one such as hi, en or ta, or auto.")
    if (usual := language_of(code)) != code:
        raise CurateError(f"{language!r} is not a language code that recognisers know. Use {usual}.")
    return code


def remember_overrides(workspace: Workspace, overrides: Overrides) -> None:
    if overrides.model is not None and Path(overrides.model).is_dir():
        overrides = overrides._replace(model=str(Path(overrides.model).resolve()))
    if overrides != last_overrides(workspace):
        by_settings = {transcription_settings(workspace.recipe): overrides._asdict()}
        workspace.set_meta(_KEY, json.dumps(by_settings))


def last_overrides(workspace: Workspace) -> Overrides:
    """A change to the recipe's own settings for transcription ends them."""
    by_settings = json.loads(workspace.get_meta(_KEY) or "{}")
    return Overrides(**by_settings.get(transcription_settings(workspace.recipe), {}))


def transcribe_command(workspace: Workspace) -> str:
    """The command that transcribes the waiting sources as the last ones were."""
    return f"curate transcribe {last_overrides(workspace)}".rstrip()
