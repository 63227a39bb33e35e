"""Checking the installation and a workspace, and repairing what can be recomputed."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import av
from rapidfuzz.distance import Levenshtein

from toxcurate.curate.clips import ensure_clips
from toxcurate.curate.media.audio import stream_audio
from toxcurate.curate.media.encoding import write_wav
from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError
from toxcurate.curate.scraping.intake import SAME_LENGTH_SECONDS, has_media
from toxcurate.curate.speech.checkpoint import cached_folder
from toxcurate.curate.speech.devices import whisper_device
from toxcurate.curate.speech.voice_model import local_voice_model
from toxcurate.curate.transcripts.stage import recipe_model
from toxcurate.devices import find_device
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.files import PARTIAL_PREFIX, cache_folder, remove_abandoned
from toxcurate.progress import say, track
from toxcurate.schemas.recipe import TranscriptionSettings
from toxcurate.tables import read_table
from toxcurate.text.normalize import normalize
from toxcurate.text.spacing import join_words
from toxcurate.workspace import Workspace
from toxcurate.workspace.database import find_damage
from toxcurate.workspace.failures import explain
from toxcurate.workspace.ledger import explain_damage
from toxcurate.workspace.queries.sources import get_source
from toxcurate.workspace.queries.stage_runs import clear_clip_failures, expected_clips, progress_of
from toxcurate.workspace.queries.tombstones import unfinished_takedowns

_STALE_DOWNLOADER_DAYS = 90  # the age at which yt-dlp itself starts to warn
_LOW_SPACE_BYTES = 1_000_000_000
_WAV_HEADER_BYTES = 44
_SAMPLE = Path(__file__).parent / "sample"
_STOCK_MODELS = tuple(f"openai/whisper-{size}" for size in ("base", "tiny", "small", "large-v3-turbo"))
_MOST_WRONG = 0.15  # of a recording's words


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "repaired", "warning", "failed"]
    detail: str = ""


@tabular
def doctor(workspace: Workspace | None = None, *, speech: bool = True) -> list[Finding]:
    """Checks the installation, and the workspace if one is given. Contacts nothing.

    `speech` transcribes a minute of known speech, which takes most of the time.
    """
    findings = [_encoders(), _downloader(), _device(workspace), _space("cache", cache_folder())]
    if workspace is not None:
        findings.append(_space("workspace", workspace.root))
        if damage := find_damage(workspace.db):
            findings.append(Finding("database", "failed", f"{damage}. Restore curate.db from a backup."))
        else:
            findings += [Finding("database", "ok"), *_ledger(workspace), *_files(workspace)]
    if speech:
        findings.append(_speech(workspace))
    return findings


def _encoders() -> Finding:
    if missing := {"libx264", "aac"} - av.codecs_available:
        detail = f"PyAV lacks {', '.join(sorted(missing))}. Install it again from its official wheel."
        return Finding("encoders", "failed", detail)
    return Finding("encoders", "ok", f"PyAV {av.__version__}")


def _downloader() -> Finding:
    release = version("yt-dlp")
    year, month, day = map(int, release.split(".")[:3])
    if (date.today() - date(year, month, day)).days > _STALE_DOWNLOADER_DAYS:
        detail = f"yt-dlp {release} may be too old for YouTube. Run `pip install -U 'yt-dlp[default,deno]'`."
        return Finding("downloader", "warning", detail)
    return Finding("downloader", "ok", f"yt-dlp {release}")


def _device(workspace: Workspace | None) -> Finding:
    for_networks = find_device()
    for_whisper = whisper_device(workspace.recipe.transcription.runtime if workspace else "auto")
    uses = {"Transcribing runs": for_whisper, "Training runs": for_networks}
    if for_whisper == for_networks:
        uses = {"Transcribing and training run": for_networks}
    detail = " ".join(f"{use} on {device.description}." for use, device in uses.items())
    return Finding("device", "warning" if for_networks.wastes_gpu else "ok", detail)


def _space(name: str, folder: Path) -> Finding:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return Finding(name, "failed", f"Cannot write in {folder}. {explain(error)}")
    free = shutil.disk_usage(folder).free
    detail = f"{free / 1e9:,.1f} GB free in {folder}"
    if free < _LOW_SPACE_BYTES:
        return Finding(name, "warning", f"Only {detail}. Free some space.")
    return Finding(name, "ok", detail)


def _ledger(workspace: Workspace) -> Iterator[Finding]:
    try:
        if workspace.ledger.fill(check_contents=True):
            yield Finding("ledger", "repaired", "A damaged file was written again from the database.")
        elif not workspace.ledger.damaged_files():
            yield Finding("ledger", "ok")
    except OSError as error:
        yield Finding("ledger", "failed", explain(error))
    for file in workspace.ledger.damaged_files():
        yield Finding("ledger", "failed", explain_damage(file))


def _files(workspace: Workspace) -> Iterator[Finding]:
    credentials = workspace.credentials.path
    if os.name == "posix" and credentials.exists() and stat.S_IMODE(credentials.stat().st_mode) & 0o077:
        credentials.chmod(0o600)
        yield Finding("credentials", "repaired", f"Others could read {credentials.name}, and no longer can.")

    # Before the clips, since encoding one would delete the leftovers beside it uncounted.
    leftovers = remove_abandoned(workspace.root.rglob(f"{PARTIAL_PREFIX}*"))
    yield from _media(workspace)
    if leftovers:
        yield Finding(
            "leftovers", "repaired", f"Half-written files of killed commands deleted: {leftovers:,}."
        )

    for source_id in unfinished_takedowns(workspace):
        yield Finding("takedowns", "failed", f"One is unfinished. Run `curate forget {source_id}` again.")


def _media(workspace: Workspace) -> Iterator[Finding]:
    """Clips are encoded again. A source's file cannot be, so a damaged one is named and left alone."""
    lost, damaged, whole = [], [], set()
    sources = [get_source(workspace, id) for id, state in progress_of(workspace).items() if state.has_media]
    with track("Checking sources", len(sources)) as advance:
        for source in filter(None, sources):
            if not has_media(workspace, source):
                lost.append(source.url or source.title or source.id)
            elif _is_shorter(workspace.path(source.media or ""), source.duration or 0):
                damaged.append(source.media)
            else:
                whole.add(source.id)
            advance(1)
    if lost:
        detail = f"Sources without their file: {len(lost):,}, such as {lost[0]}. Scrape them again."
        yield Finding("media", "failed", detail)
    for file in damaged:
        detail = f"{file} is damaged or cut short. Put a whole copy there, or delete it and scrape it again."
        yield Finding("media", "failed", detail)
    if not (lost or damaged):
        yield Finding("media", "ok")
    yield from _mend_clips(workspace, whole)


def _mend_clips(workspace: Workspace, whole_sources: set[str]) -> Iterator[Finding]:
    items = expected_clips(workspace)
    kept = []
    with track("Checking clips", len(items)) as advance:
        for _, source, video, audio in items:
            for clip in filter(None, (video, audio)):
                if not _is_cut_short(workspace.path(clip)):
                    continue
                if source in whole_sources:
                    workspace.path(clip).unlink()
                else:  # What is left of it may be all there is.
                    kept.append(clip)
            advance(1)
    source_of = {item: source for item, source, *_ in items}
    outcomes = ensure_clips(workspace, source_of)
    failures = [outcome for outcome in outcomes if outcome.status == "failed"]
    clear_clip_failures(workspace, list({*source_of.values()} - {source_of[f.subject] for f in failures}))
    if remade := sum(outcome.status == "done" for outcome in outcomes):
        yield Finding("clips", "repaired", f"Missing or damaged clips encoded again: {remade:,}.")
    if failures:
        yield Finding("clips", "failed", f"Missing clips: {len(failures):,}. The first: {failures[0].detail}")
    for clip in kept:
        detail = f"{clip} is damaged. Delete it, and scrape its source or import it with --media-root again."
        yield Finding("clips", "failed", detail)
    if not (remade or failures or kept):
        yield Finding("clips", "ok")


def _is_shorter(file: Path, seconds: float) -> bool:
    try:
        return probe(file).duration < seconds - SAME_LENGTH_SECONDS
    except MediaError:
        return True


def _is_cut_short(clip: Path) -> bool:
    """By the sizes that the file states, which is exact, and far quicker than decoding it."""
    if not clip.is_file():
        return False
    size = clip.stat().st_size
    with clip.open("rb") as file:
        if clip.suffix == ".wav":
            return size < 8 + int.from_bytes(file.read(8)[4:], "little") or size < _WAV_HEADER_BYTES
        boxes = set()
        while (start := file.tell()) < size and (length := int.from_bytes(file.read(4))) >= 8:
            boxes.add(file.read(4))
            file.seek(start + length)
        return start != size or not boxes >= {b"moov", b"mdat"}


def _speech(workspace: Workspace | None) -> Finding:
    """With the workspace's model if it is on this machine, or else a stock one that is."""
    settings = workspace.recipe.transcription if workspace else TranscriptionSettings()
    own = recipe_model(workspace) if workspace else None
    try:
        names = filter(None, (own, *_STOCK_MODELS))
        model = next((m for m in names if Path(m).expanduser().is_dir() or cached_folder(m)), None)
        if model is None or local_voice_model() is None:
            missing = "voice detector" if model else "Whisper model"
            detail = f"Not checked: no {missing} is downloaded yet. Run this again after `curate demo`."
            return Finding("speech", "warning", detail)
        say(f"Transcribing a sample with {model}.")
        wrong = _shares_wrong(model, settings.runtime, settings.prompt if model == own else "")
    except CurateError as error:
        return Finding("speech", "failed", str(error))
    detail = f"{model} got {wrong[0]:.0%} of a known sample's words wrong, then {wrong[1]:.0%} of another's."
    if own and model != own:
        detail += f" {own} is not downloaded yet, and was not checked."
    if max(wrong) <= _MOST_WRONG:
        return Finding("speech", "ok", detail)
    if wrong[0] > _MOST_WRONG and model not in _STOCK_MODELS:
        return Finding("speech", "warning", f"{detail} They are English, which this model may not write.")
    remedy = "Upgrade openvino and torch, or set another `runtime` under [transcription] in curate.toml."
    return Finding("speech", "failed", f"{detail} The runtime miscomputes on this machine. {remedy}")


def _shares_wrong(model: str, runtime: str, prompt: str) -> list[float]:
    """Of one window, then of several: a runtime can be right on its first batch, and not on a larger one."""
    from toxcurate.curate.speech.transcriber import Failure, Recording, Transcriber

    script = [row.cells for row in read_table(_SAMPLE / "script.tsv", ["video", "text"]).rows]
    first, *rest = dict.fromkeys(line["video"] for line in script)
    transcriber = Transcriber(model, runtime=runtime, prompt=prompt)
    shares = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sample.wav")
        for videos in ([first], [*rest, first]):
            write_wav(path, (chunk for video in videos for chunk in stream_audio(_SAMPLE / f"{video}.mp4")))
            (result,) = transcriber.transcribe([Recording("sample", path, "en")])
            if isinstance(result, Failure):
                raise CurateError(result.detail)
            said = normalize(
                " ".join(line["text"] for video in videos for line in script if line["video"] == video)
            ).split()
            shares.append(Levenshtein.normalized_distance(said, normalize(join_words(result.words)).split()))
    return shares
