"""The doctor's check of the transcriber, on speech whose words are known."""

import tempfile
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from toxcurate.curate.media.audio import stream_audio
from toxcurate.curate.media.encoding import write_wav
from toxcurate.curate.speech.checkpoint import cached_folder
from toxcurate.curate.speech.voice_model import local_voice_model
from toxcurate.curate.transcripts.stage import recipe_model
from toxcurate.errors import CurateError
from toxcurate.progress import say
from toxcurate.schemas.recipe import TranscriptionSettings
from toxcurate.text.normalize import normalize
from toxcurate.text.spacing import join_words
from toxcurate.workflows.findings import Finding
from toxcurate.workspace import Workspace
from toxcurate.workspace.spreadsheets.tables import read_table

_SAMPLE = Path(__file__).parent / "sample"
_STOCK_MODELS = tuple(f"openai/whisper-{size}" for size in ("base", "tiny", "small", "large-v3-turbo"))
_MOST_WRONG = 0.15  # of a recording's words


def check_speech(workspace: Workspace | None) -> Finding:
    """With the workspace's model if it is on this machine, or else a stock one that is."""
    settings = workspace.recipe.transcription if workspace else TranscriptionSettings()
    own = recipe_model(workspace) if workspace else None
    try:
        model = next((m for m in (own, *_STOCK_MODELS) if m and _is_here(m)), None)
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


def _is_here(model: str) -> bool:
    return Path(model).expanduser().is_dir() or cached_folder(model) is not None


def _shares_wrong(model: str, runtime: str, prompt: str) -> list[float]:
    """Of one window, then of several: a runtime can be right on its first batch, and not on a larger one."""
    from toxcurate.curate.speech.transcriber import Failure, Recording, Transcriber

    script = [row.cells for row in read_table(_SAMPLE / "script.tsv", {"video": (), "text": ()}).rows]
    first, *rest = dict.fromkeys(line["video"] for line in script)
    transcriber = Transcriber(model, runtime=runtime, prompt=prompt)
    shares = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sample.wav")
        for videos in ([first], rest):
            write_wav(path, (chunk for video in videos for chunk in stream_audio(_SAMPLE / f"{video}.mp4")))
            (result,) = transcriber.transcribe([Recording("sample", path, "en")])
            if isinstance(result, Failure):
                raise CurateError(result.detail)
            said = normalize(" ".join(line["text"] for line in script if line["video"] in videos)).split()
            shares.append(Levenshtein.normalized_distance(said, normalize(join_words(result.words)).split()))
    return shares
