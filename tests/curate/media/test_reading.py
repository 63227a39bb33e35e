import pickle
import tracemalloc

import av
import numpy as np
import pytest

from tests.media import babble, beeps, first_beep, make_audio, make_flash_and_beep, make_video, silence
from toxcurate.curate.media.audio import read_audio, stream_audio
from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError


def whole(path):
    return np.concatenate(list(stream_audio(path)))


def retimed(source, target, new_time):
    """A copy with each packet moved to new_time(seconds), or dropped where that is None."""
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        stream = new.add_stream_from_template(old.streams[0])
        for packet in old.demux():
            if packet.size and (time := new_time(float(packet.pts * packet.time_base))) is not None:
                packet.pts = packet.dts = round(time / packet.time_base)
                packet.stream = stream
                new.mux(packet)
    return target


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.m4a", "a.opus", "a.webm"])
def test_streaming_and_seeking_share_one_timeline(tmp_path, name):
    path = make_audio(tmp_path / name, beeps(8, [6]))
    assert probe(path).duration == pytest.approx(8, abs=0.05)
    assert first_beep(whole(path)) == pytest.approx(6, abs=0.003)
    for start in (0, 0.3, 5.4321):
        assert first_beep(read_audio(path, start, 7)) == pytest.approx(6 - start, abs=0.003)


def test_a_late_start_and_a_gap_are_silence(tmp_path):
    late = make_flash_and_beep(tmp_path / "late.mp4", 4, [3], audio_start=2)
    full = make_audio(tmp_path / "full.webm", beeps(9, [8]))
    gappy = retimed(full, tmp_path / "gappy.webm", lambda time: None if 1 < time < 7 else time)
    assert first_beep(whole(late)) == pytest.approx(3, abs=0.003)
    assert first_beep(whole(gappy)) == pytest.approx(8, abs=0.01)
    assert first_beep(read_audio(gappy, 4, 9)) == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize("name", ["a.ts", "a.mpg"])
def test_a_picture_that_starts_very_late_is_found(tmp_path, name):
    info = probe(make_video(tmp_path / name, sound=silence(22), video_start=20, size=(32, 32)))
    assert (info.has_video, info.width) == (True, 32)


def test_past_the_end_is_silence(tmp_path):
    samples = read_audio(make_audio(tmp_path / "a.wav", seconds=2), 1.5, 3)
    assert len(samples) == 24_000 and samples[:8000].any() and not samples[8000:].any()


def test_a_long_recording_streams_in_little_memory(tmp_path):
    path = make_audio(tmp_path / "a.flac", silence(600))
    tracemalloc.start()
    count = sum(map(len, stream_audio(path)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 600 * 16_000 and peak < 2_000_000


@pytest.mark.parametrize("name", ["a.mp3", "a.m4a", "a.flac"])
def test_cover_art_is_not_video(tmp_path, name):
    info = probe(make_audio(tmp_path / name, cover_art=True))
    assert (info.has_video, info.has_audio) == (False, True)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_single_picture_is_not_video(tmp_path, name):
    assert not probe(make_video(tmp_path / name, 2, frame_times=[0])).has_video


@pytest.mark.parametrize(("name", "seconds"), [("a.mp4", 4), ("a.mp4", 30), ("a.mkv", 30)])
def test_a_file_cut_short_reports_what_it_holds(tmp_path, name, seconds):
    path = make_video(tmp_path / name, seconds, size=(32, 32), fps=10)
    assert not probe(path).truncated
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    info = probe(path)
    assert info.truncated and info.duration == pytest.approx(seconds / 2, rel=0.3)
    assert len(whole(path)) / 16_000 == pytest.approx(info.duration, abs=1)


def test_what_cannot_be_used_says_why(tmp_path):
    real = make_audio(tmp_path / "real.webm")
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "playlist.mp4").write_text("ffconcat version 1.0\nfile real.webm\n")
    (tmp_path / "headless.mp4").write_bytes(
        make_video(tmp_path / "a.mp4", faststart=False).read_bytes()[:9000]
    )
    retimed(real, tmp_path / "endless.webm", lambda time: time + 1e6 * (time > 1))
    make_video(tmp_path / "mute.mp4", audio=False)
    reasons = {"absent.mp4": "missing", "empty.mp4": "empty", "playlist.mp4": "unreadable"}
    reasons |= {"headless.mp4": "unreadable", "endless.webm": "too-long", "mute.mp4": "no-audio"}
    for name, reason in reasons.items():
        with pytest.raises(MediaError, match=name) as caught:
            probe(tmp_path / name)
            whole(tmp_path / name)
        assert pickle.loads(pickle.dumps(caught.value)).reason == reason


def test_files_joined_end_to_end_are_refused_not_half_read(tmp_path):
    path = make_audio(tmp_path / "a.ts", babble(8))
    path.write_bytes(path.read_bytes() * 2)
    with pytest.raises(MediaError, match="jumps"):
        whole(path)
