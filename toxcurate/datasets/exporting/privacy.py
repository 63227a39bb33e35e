"""Keeping names, paths on this machine and credentials in addresses out of an export."""

import re
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

import pandas as pd
import tomlkit

from toxcurate.schemas.addresses import WATCH_URL
from toxcurate.schemas.recipe import Recipe
from toxcurate.text.masking import mask_contacts
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.frames import map_distinct

# Any other parameter may be a token or a signature.
_NAMING_PARAMETERS = frozenset({"v", "id", "vid", "video", "video_id", "videoid"})
_LOCAL_PATH = r"(?:/|\\|~[\w.-]*[/\\]|\.\.?[/\\]|[A-Za-z]:[/\\]|file:)"
# These tables of a recipe can name files. The others hold prose, classes and patterns.
_SETTINGS_WITH_PATHS = ("transcription", "lexicon", "annotation")


def public_rows(workspace: Workspace, frame: pd.DataFrame) -> pd.DataFrame:
    """The rows as strangers may see them. Their text is masked already."""
    frame = frame.assign(url=map_distinct(frame["url"], shareable_url))
    for name in ("name", "corpus", "speaker", "channel", "recording"):
        if (is_path := frame[name].str.match(_LOCAL_PATH, na=False)).any():
            # Two folders can each hold a 1.wav, and rows are grouped by all but their name.
            hide = _last_part if name == "name" else lambda p: f"{_last_part(p)}-{workspace.pseudonym(p)}"
            frame[name] = frame[name].mask(is_path, map_distinct(frame[name].where(is_path), hide))
        if (is_url := frame[name].str.match("(?i)https?://", na=False)).any():
            frame[name] = frame[name].mask(is_url, map_distinct(frame[name].where(is_url), shareable_url))
    frame["_recogniser"] = map_distinct(frame["_recogniser"], _without_paths)
    if workspace.recipe.unit == "comment":
        frame["speaker"] = map_distinct(frame["speaker"], lambda name: f"author-{workspace.pseudonym(name)}")
    elif workspace.recipe.export.mask_personal is not False:
        # A call's subtitles name those who dial in by their number or address.
        frame["speaker"] = map_distinct(
            frame["speaker"],
            lambda name: name if mask_contacts(name) == name else f"speaker-{workspace.pseudonym(name)}",
        )
    return frame


def shareable_url(url: str) -> str | None:
    """A web address without its login, or any parameter but those that name the video."""
    if WATCH_URL.fullmatch(url):
        return url
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https"):
        return None
    query = urlencode([pair for pair in parse_qsl(parts.query) if pair[0].lower() in _NAMING_PARAMETERS])
    host, path = parts.netloc.rpartition("@")[2], parts.path.partition(";")[0]
    return urlunsplit((parts.scheme, host, path, query, "" if "=" in parts.fragment else parts.fragment))


def annotator_pseudonym(workspace: Workspace, name: str, *, scripted: bool) -> str:
    return f"{'scripted' if scripted else 'annotator'}-{workspace.pseudonym(f'annotator {name.lower()}')[:8]}"


def public_recipe(recipe: Recipe) -> str:
    """TOML with every setting spelt out, so that later defaults cannot change it, and no comments."""
    settings = recipe.model_dump(mode="json", exclude_none=True)
    for table in _SETTINGS_WITH_PATHS:
        settings[table] = _without_paths(settings[table])
    return tomlkit.dumps(settings)


def _without_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_paths(entry) for key, entry in value.items()}
    return _last_part(value) if isinstance(value, str) and re.match(_LOCAL_PATH, value) else value


def _last_part(path: str) -> str:
    return PureWindowsPath(path).name  # which takes either kind of slash
