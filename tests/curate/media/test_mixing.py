"""Stereo channels and further tracks, on their way to one mono soundtrack."""

from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition

from tests.media import RATE, babble, decode_sound, silence
from toxcurate.curate.media import audio
from toxcurate.curate.media.audio import read_audio, stream_audio
from toxcurate.curate.media.probe import probe
from toxcurate.schemas.flags import is_held


def write(path, *tracks, codec="pcm_s16le", label=lambda stream: None):
    """Each track is mono, or [2, samples]. `label` is given the last one's stream."""
    with av.open(str(path), "w") as container:
        layouts = ["stereo" if np.ndim(track) == 2 else "mono" for track in tracks]
        streams = [container.add_stream(codec, RATE, layout=layout) for layout in layouts]
        streams[0].metadata["language"] = "hin"
        label(streams[-1])
        packets = []
        for stream, track, layout in zip(streams, tracks, layouts, strict=True):
            for first in range(0, np.shape(track)[-1], 1000):
                part = np.ascontiguousarray(np.atleast_2d(track)[:, first : first + 1000], np.float32)
                frame = av.AudioFrame.from_ndarray(part, format="fltp", layout=layout)
                frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), first
                packets += stream.encode(frame)
            packets += stream.encode(None)
        container.mux(sorted((p for p in packets if p.size), key=lambda p: p.dts * p.time_base))
    return path


def whole(path):
    return np.concatenate(list(stream_audio(path)))


def error(found, wanted):
    return np.linalg.norm(found[: len(wanted)] - wanted) / np.linalg.norm(wanted)


def talk(turns, seed):
    """A second of babble for each x, and of silence for each dot."""
    return np.concatenate([babble(1, [seed, n]) if c == "x" else silence(1) for n, c in enumerate(turns)])


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s16le"), ("a.wav", "pcm_u8"), ("a.flac", "flac"), ("a.m4a", "aac")]
)
@pytest.mark.parametrize("inverted", [(0, 13), (8.5, 11.5)])
def test_an_inverted_channel_does_not_cancel(tmp_path, name, codec, inverted):
    voice = talk("xx.xx.xx.xx.x", 1)
    right = voice.copy()
    right[round(inverted[0] * RATE) : round(inverted[1] * RATE)] *= -1
    path = write(tmp_path / name, [voice, right], codec=codec)
    assert error(whole(path), voice) < 0.15
    assert error(read_audio(path, 9.3, 10.7), voice[round(9.3 * RATE) : round(10.7 * RATE)]) < 0.15


@pytest.mark.parametrize("seed", range(3))
def test_a_span_gets_what_the_whole_file_gets_wherever_the_polarity_turns(tmp_path, seed):
    random, voice = np.random.default_rng(seed), babble(12, seed)
    turns = np.searchsorted(np.sort(random.integers(0, len(voice), 12)), np.arange(len(voice)))
    path = write(tmp_path / "a.wav", [voice, voice * (-1) ** turns])
    sound = whole(path)
    for first in random.integers(0, 11 * RATE, 15).tolist():
        assert np.array_equal(read_audio(path, first / RATE, first / RATE + 1), sound[first : first + RATE])


@pytest.mark.parametrize("kind", ["same", "apart", "one side", "offset"])
def test_ordinary_stereo_is_mixed_as_it_is(tmp_path, monkeypatch, kind):
    one, other = talk("x.xx", 1), talk("xx.x", 2)
    channels = {
        "same": [one, one],
        "apart": [one, other],
        "one side": [one, 0 * one],
        "offset": [one + 0.05, one - 0.05],
    }
    path = write(tmp_path / "a.flac", channels[kind], codec="flac")
    found = whole(path)
    monkeypatch.setattr(audio, "in_phase", iter)
    assert np.array_equal(found, whole(path))


def test_each_person_of_a_call_is_heard_to_the_end(curate, make_workspace, tmp_path):
    people = talk("xx...x", 1), talk("..xx...xx", 2), talk("....x", 3)
    path = write(tmp_path / "call.mov", *people)
    together = sum(np.pad(voice, (0, 9 * RATE - len(voice))) for voice in people)
    assert (probe(path).duration, probe(path).unheard_tracks) == (9, 0)
    assert error(whole(path), together) < 0.001
    assert np.array_equal(read_audio(path, 1, 8), whole(path)[RATE : 8 * RATE])
    workspace = make_workspace("detoxy")
    path.with_suffix(".srt").write_text("00:02.000 --> 00:04.000\nGo away.\n")
    curate(workspace, "run", path, "--subtitles")
    (item,) = curate(workspace, "list", "items", "--json").rows
    wanted = together[round(item["start"] * RATE) : round(item["end"] * RATE)]
    assert error(decode_sound(workspace.path(item["audio"])), wanted) < 0.001


@pytest.mark.parametrize(
    ("other", "label", "unheard"),
    [
        (np.roll(talk("xx..x.", 1), 300) / 2, lambda stream: None, 0),
        (talk("......", 1), lambda stream: None, 0),
        (talk("xx..x.", 2), lambda stream: None, 1),
        (talk("..xx.x", 2), lambda stream: stream.metadata.update(language="tam"), 1),
        (talk("..xx.x", 2), lambda stream: stream.metadata.update(title="Director's commentary"), 1),
        (talk("..xx.x", 2), lambda stream: setattr(stream, "disposition", Disposition.visual_impaired), 1),
    ],
    ids=["copy", "silent", "unmarked dub", "dub", "commentary", "description"],
)
def test_other_versions_stay_out_and_those_that_differ_are_flagged(
    curate, workspace, tmp_path, other, label, unheard
):
    main = talk("xx..x.", 1)
    path = write(tmp_path / "a.mka", main, other, label=label)
    assert error(whole(path), main) < 0.001
    assert ("another sound track" in curate(workspace, "scrape", path).stdout) == unheard
    (source,) = curate(workspace, "list", "sources", "--json").rows
    assert source["flags"] == ["unheard_track"] * unheard
    assert not is_held(source["flags"])
