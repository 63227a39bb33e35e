"""The last `--model` and `--subtitles`, so that the advice to go on does not switch to another model."""

import json
import shlex
from pathlib import Path

from toxcurate.curate.backlog import transcription_settings
from toxcurate.workspace import Workspace

_KEY = "transcribe_overrides"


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
