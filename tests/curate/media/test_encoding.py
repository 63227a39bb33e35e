import wave
from fractions import Fraction

import av
import numpy as np
import pytest

from tests.media import (
    decode_pictures,
    decode_sound,
    first_beep,
    first_flash,
    make_flash_and_beep,
    make_video,
)
from toxcurate.curate.media.encoding import ClipWriter, write_clip
from toxcurate.curate.media.probe import probe
from toxcurate.curate.media.recording import MediaError

VARIABLE = [n / 10 for n in range(30)] + [3 + n / 30 for n in range(150)]


def check_plays_in_a_browser(path, seconds):
    data = path.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    with av.open(str(path)) as container:
        [video], [audio] = container.streams.video, container.streams.audio
        assert (video.name, video.pix_fmt, video.sample_aspect_ratio, audio.name) == (
            "h264",
            "yuv420p",
            1,
            "aac",
        )
        assert video.width % 2 == video.height % 2 == 0 and min(video.width, video.height) <= 480
        frames = list(container.decode(video))
        assert frames[0].rotation == 0
        assert [frame.time for frame in frames] == pytest.approx(
            [n / video.average_rate for n in range(round(seconds * video.average_rate))]
        )
        assert audio.duration * audio.time_base == pytest.approx(seconds, abs=0.002)
        return video.width, video.height


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sparse_keys.mp4", {"key_interval": 5}),
        ("late_picture.mp4", {"video_start": 5}),
        ("late_sound.mp4", {"audio_start": 5}),
        ("late_picture.mkv", {"video_start": 5}),
        ("variable.mp4", {"frame_times": VARIABLE, "fps": 30}),
        ("ntsc.mp4", {"fps": Fraction(30_000, 1001)}),
        ("fast.mp4", {"fps": 120}),
        ("vp8.webm", {}),
        ("no_index.mpg", {}),
        ("no_index.ts", {"key_interval": 5}),
    ],
)
def test_flash_and_beep_are_within_one_frame(tmp_path, name, options):
    source = make_flash_and_beep(tmp_path / name, 8, [6], size=(64, 48), **options)
    video, audio = tmp_path / "clip.mp4", tmp_path / "clip.wav"
    # The formats without an index start with the sound encoder's delay, which moves both streams.
    slack = 0.07 if name.startswith("no_index") else 0.003
    for start in (0, 3.013, 5.5):
        write_clip(source, start, 7, video=video, audio=audio)
        check_plays_in_a_browser(video, 7 - start)
        beep = first_beep(decode_sound(audio))
        assert beep == pytest.approx(6 - start, abs=slack)
        assert first_beep(decode_sound(video)) == pytest.approx(beep, abs=0.003)
        assert first_flash(video) == pytest.approx(beep, abs=1 / 30)


def test_clips_hold_exactly_their_frames_in_any_order(tmp_path):
    def numbered(time, width, height):
        return np.full((height, width, 3), round(time * 25) % 25 * 10, np.uint8)

    source = make_video(tmp_path / "a.mp4", 12, picture=numbered, size=(32, 32), key_interval=5)
    with ClipWriter(source) as writer:
        for first in np.random.default_rng(0).integers(0, 280, 12).tolist():
            writer.write_video(first / 25, (first + 20) / 25, tmp_path / "shared.mp4")
            seen = [round(picture.mean() / 10) for _, picture in decode_pictures(tmp_path / "shared.mp4")]
            assert seen == [n % 25 for n in range(first, first + 20)]
            write_clip(source, first / 25, (first + 20) / 25, video=tmp_path / "alone.mp4")
            assert (tmp_path / "alone.mp4").read_bytes() == (tmp_path / "shared.mp4").read_bytes()


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("odd.mkv", {"size": (853, 479), "pix_fmt": "yuv444p"}, (852, 478)),
        ("large.mp4", {"size": (1280, 720)}, (854, 480)),
        ("portrait.mp4", {"size": (1280, 720), "rotation": 90}, (480, 854)),
        ("wide_pixels.mp4", {"pixel_aspect": Fraction(4, 3), "size": (120, 90)}, (160, 90)),
        ("ten_bits.mp4", {"pix_fmt": "yuv444p10le"}, (160, 120)),
        ("full_range.avi", {"codec": "mjpeg", "pix_fmt": "yuvj422p"}, (160, 120)),
        ("rgb.mov", {"codec": "png", "pix_fmt": "rgb24"}, (160, 120)),
        ("tiny.mov", {"codec": "png", "pix_fmt": "rgb24", "size": (1, 3)}, (2, 2)),
    ],
)
def test_any_shape_comes_out_playable_in_its_own_colours(tmp_path, name, options, size):
    def orange(_, width, height):
        return np.full((height, width, 3), (230, 120, 20), np.uint8)

    write_clip(
        make_video(tmp_path / name, 0.3, picture=orange, **options), 0, 0.2, video=tmp_path / "clip.mp4"
    )
    assert check_plays_in_a_browser(tmp_path / "clip.mp4", 0.2) == size
    assert decode_pictures(tmp_path / "clip.mp4")[1][1].mean(axis=(0, 1)) == pytest.approx(
        (230, 120, 20), abs=5
    )


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_rotation_is_applied(tmp_path, rotation, mirrored):
    source = make_video(tmp_path / "a.mp4", 0.3, rotation=rotation, mirrored=mirrored)
    write_clip(source, 0, 0.2, video=tmp_path / "clip.mp4")
    expected = np.rot90(decode_pictures(source)[0][1], rotation // 90)[:, :: -1 if mirrored else 1]
    assert np.abs(decode_pictures(tmp_path / "clip.mp4")[0][1] - expected.astype(int)).mean() < 6


@pytest.mark.parametrize("span", [(-1, 1), (1, 1), (2.5, 3), (0, 1e9), (0, float("nan"))])
def test_a_span_outside_the_source_writes_nothing(tmp_path, span):
    source = make_video(tmp_path / "in" / "a.mp4", 2)
    with pytest.raises(MediaError, match="Cannot cut"):
        write_clip(source, *span, video=tmp_path / "out" / "clip.mp4")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.ts"])
def test_damage_gives_a_clip_or_a_media_error(tmp_path, name):
    intact = make_video(tmp_path / name, 2, size=(64, 48)).read_bytes()
    random, written = np.random.default_rng(0), 0
    for _ in range(25):
        data = np.frombuffer(intact, np.uint8).copy()
        data[random.integers(0, random.choice([2000, len(data)]), 12)] = random.integers(0, 256, 12)
        (tmp_path / name).write_bytes(data.tobytes())
        try:
            write_clip(tmp_path / name, 0.6, 1.4, video=tmp_path / "clip.mp4")
        except MediaError:
            continue
        check_plays_in_a_browser(tmp_path / "clip.mp4", 0.8)
        written += 1
    assert written >= 5 and not list(tmp_path.glob(".partial*"))


@pytest.mark.parametrize(
    ("name", "seconds", "size"),
    [
        ("derived_av1.mp4", 6.2, (320, 240)),
        ("derived_rotated.mov", 6.2, (480, 640)),
        ("derived_vfr.mp4", 6.2, (320, 240)),
        ("derived_vp9_opus.webm", 6.2, (320, 240)),
        ("friday.mp4", 6.2, (640, 480)),
        ("grid_bbaf2n.mpg", 3.0, (360, 288)),
        ("nasa_multistream.mp4", 13.1, (480, 270)),
        ("noaudio_av1.mkv", 5.0, (640, 360)),
        ("nospeech_rotated_bunny.mp4", 2.0, (480, 854)),
        ("tears_of_steel.webm", 70.6, (800, 332)),
    ],
)
def test_real_files(shared_data, tmp_path, name, seconds, size):
    source, start = shared_data / "video" / name, seconds / 2
    info = probe(source)
    assert (round(info.duration, 1), info.truncated, info.has_audio) == (
        seconds,
        False,
        "noaudio" not in name,
    )
    write_clip(source, start, start + 0.6, video=tmp_path / "clip.mp4", audio=tmp_path / "clip.wav")
    assert check_plays_in_a_browser(tmp_path / "clip.mp4", 0.6) == size
    with wave.open(str(tmp_path / "clip.wav")) as file:
        assert file.getparams()[:4] == (1, 2, 16_000, 9600)
    assert decode_sound(tmp_path / "clip.wav").any() == info.has_audio
