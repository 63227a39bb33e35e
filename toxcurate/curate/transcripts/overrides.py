"""What a curator asked for in place of the recipe's settings for transcription.

The last `--model` and `--subtitles` are kept so that the advice to go on does not switch to another model.
"""

import json
import shlex
from collections.abc import Iterable
from pathlib import Path

from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.schemas.recipe import language_code
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.sources import get_source, update_source
from toxcurate.workspace.queries.stage_runs import progress_of, restamp_transcript, transcription_settings

_KEY = "transcribe_overrides"


def choose_language(workspace: Workspace, sources: Iterable[str] | None, language: str) -> list[str]:
    """Sets these sources' language, or with "auto" clears it, and returns their ids.

    A source whose language changes awaits transcription from then on, and keeps its words meanwhile.
    """
    if sources is None:
        raise CurateError("Name the sources with --source. For all of them, set `language` in curate.toml.")
    try:
        code = None if language.strip().lower() == "auto" else language_code(language)
    except ValueError as error:
        raise CurateError(f"{error}, or auto.") from None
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


def remember_overrides(workspace: Workspace, model: str | None, subtitles: bool | None) -> None:
    options = []
    if model is not None:
        options += ["--model", str(Path(model).resolve()) if Path(model).is_dir() else model]
    if subtitles is not None:
        options.append("--subtitles" if subtitles else "--no-subtitles")
    if options != last_overrides(workspace):
        workspace.set_meta(_KEY, json.dumps({transcription_settings(workspace.recipe): options}))


def last_overrides(workspace: Workspace) -> list[str]:
    """As command-line words. A change to the recipe's own settings for transcription ends them."""
    by_settings: dict[str, list[str]] = json.loads(workspace.get_meta(_KEY) or "{}")
    return by_settings.get(transcription_settings(workspace.recipe), [])


def transcribe_command(workspace: Workspace) -> str:
    """The command that transcribes the waiting sources as the last ones were."""
    return shlex.join(["curate", "transcribe", *last_overrides(workspace)])
