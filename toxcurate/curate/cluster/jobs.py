"""The two things that a cluster does, each in the form that it has on one machine. A source is one task."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from toxcurate.curate.cluster.link import Link
from toxcurate.curate.cluster.pool import Pool
from toxcurate.curate.cluster.worker import ModelSpec
from toxcurate.curate.media.encoding import Cut, Encoded, is_there
from toxcurate.curate.media.recording import MediaError, open_recording
from toxcurate.curate.speech.checkpoint import checkpoint_files, find_checkpoint, folder_stamp
from toxcurate.curate.speech.voice_model import find_voice_model
from toxcurate.schemas.records import Failure, Recording, Transcript


class Cluster:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._model_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)  # by node

    def transcribe(
        self, recordings: Iterable[Recording], progress: Callable[[float], None], model: str, **options: Any
    ) -> Iterator[Transcript | Failure]:
        """Each recording's transcript, in the order of finishing. Only the driver downloads models."""
        folder = find_checkpoint(model).folder.absolute()
        whisper = ModelSpec(folder, folder_stamp(folder), options)
        work = partial(self._transcribe, whisper, find_voice_model().read_bytes())
        for recording, result in self.pool.map(work, recordings, speech=True):
            if isinstance(result, MediaError):
                result = Failure(recording.key, result.reason, str(result))
            if not isinstance(result, Failure):
                progress(result.duration)
            yield result

    def encode_cuts(self, by_media: Mapping[Path, list[Cut]]) -> Iterator[Encoded]:
        """Yields each source's cuts once encoded. The longest go first, so that the workers end together."""
        jobs = sorted(by_media.items(), key=lambda job: sum(cut.start - cut.end for cut in job[1]))
        for (_, cuts), result in self.pool.map(lambda link, job: _encode(link, *job), jobs, speech=False):
            yield [(cut, result) for cut in cuts] if isinstance(result, MediaError) else result

    def _transcribe(
        self, model: ModelSpec, voice_model: bytes, link: Link, recording: Recording
    ) -> Transcript | Failure | MediaError:
        with self._model_locks[link.place.node]:
            folder = link.call("find_model", model) or link.call(
                "keep_model", model, link.send(checkpoint_files(model.folder), "model")
            )
            if not link.call("has_voice_model"):
                link.call("keep_voice_model", voice_model)
        if model.options["runtime"] == "auto":  # a worker must not take a GPU that Ray has not given to it
            model = replace(
                model, options=model.options | {"runtime": "torch" if link.on_gpu else "openvino"}
            )
        if error := _unusable(recording.path):
            return error
        result: Transcript | Failure = link.call(
            "transcribe", model, folder, replace(recording, path=link.provide(recording.path))
        )
        return result


def _encode(link: Link, media: Path, cuts: list[Cut]) -> Encoded | MediaError:
    """The clips always come back through the driver, so a worker that is given up on can write nothing."""
    if error := _unusable(media):
        return error
    scratch, ours = link.call("scratch"), {cut.key: cut for cut in cuts}
    theirs = []
    for number, cut in enumerate(cuts):
        missing = {kind: path for kind, path in cut.files.items() if not is_there(path)}
        theirs.append(
            replace(cut, files={kind: scratch / f"{number}{path.suffix}" for kind, path in missing.items()})
        )
    encoded: Encoded = link.call("encode", link.provide(media), theirs)
    for cut, error in encoded:
        for kind, path in () if error else cut.files.items():
            link.fetch(path, ours[cut.key].files[kind])
    return [(ours[cut.key], error) for cut, error in encoded]


def _unusable(media: Path) -> MediaError | None:
    """The error that a run on one machine would give, if the file cannot be read to be sent."""
    try:
        media.open("rb").close()
    except OSError:
        try:
            with open_recording(media):
                pass
        except MediaError as error:
            return error
    return None
