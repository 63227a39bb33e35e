"""Clips of H.264 sources, whose frames are partly copied."""

import base64
import shutil

import av
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from tests.curate.media.test_encoding import check_plays_in_a_browser
from toxcurate.curate.media.encoding import ClipWriter, write_clip

FRAMES, KEY_INTERVAL = 200, 40
SECRET = b"x264 - core"  # in the source's first packet, where captions would be too
PLAY = """async source => {
    const video = Object.assign(document.createElement("video"), {src: source, muted: true});
    document.body.append(video);
    await new Promise((done, fail) => {
        Object.assign(video, {onended: done, onerror: () => fail(video.error.message)}).play();
    });
    return [video.duration, video.getVideoPlaybackQuality().totalVideoFrames];
}"""


def make_source(path, parameters="", profile="main"):
    """A gradient that slides, under a band whose brightness counts the frames."""
    options = {"profile": profile, "x264-params": f"keyint={KEY_INTERVAL}:scenecut=0:b-adapt=0:{parameters}"}
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", 25, options, width=212, height=120)
        stream.codec_context.thread_count = 1
        for number in range(FRAMES):
            picture = np.tile(128 + 80 * np.sin((np.arange(212) + 2 * number) / 9), (120, 1))
            picture[:32] = 20 + number % 20 * 11
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture.astype(np.uint8), format="gray")))
        output.mux(stream.encode(None))
    return path


def planes(path):
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        stream.codec_context.options = {"err_detect": "explode+bitstream"}
        return np.array([frame.to_ndarray() for frame in container.decode(stream)], int)


@pytest.mark.parametrize(
    ("name", "parameters", "profile"),
    [
        ("pyramid.mp4", "bframes=3", "main"),
        ("slices.mkv", "bframes=2:slices=3:ref=6:sps-id=3", "high"),
        ("plain.mp4", "repeat-headers=1:aud=1", "baseline"),
    ],
)
def test_a_clip_holds_exactly_its_frames_and_those_from_a_key_frame_unchanged(
    tmp_path, name, parameters, profile
):
    source, clip = make_source(tmp_path / name, parameters, profile), tmp_path / "clip.mp4"
    original = planes(source)
    drawn = np.sort(np.random.default_rng(0).integers(0, FRAMES, (6, 2)), axis=1).tolist()
    with ClipWriter(source) as writer:
        for first, end in [(0, 40), (39, 83), (1, 200), (41, 79), *drawn]:
            writer.write_video(first / 25, end / 25, clip)
            check_plays_in_a_browser(clip, (end - first) / 25)
            errors = np.abs(planes(clip) - original[first:end]).mean(axis=(1, 2))
            assert errors.max() < 1.5  # a neighbouring frame differs by 8
            key_frame = -first % KEY_INTERVAL
            if end - first - key_frame >= 12:
                assert errors[:key_frame].all() and not errors[key_frame:-3].any()
                assert SECRET not in clip.read_bytes()
            with av.open(str(clip)) as container:
                assert container.streams.video[0].codec_context.extradata[5] & 31 == 1  # sequence sets


@pytest.mark.parametrize("parameters", ["cqm=jvt", "interlaced=1", "open-gop=1:bframes=3", "fullrange=on"])
def test_other_kinds_of_stream_give_the_right_frames_too(tmp_path, parameters):
    source = make_source(tmp_path / "a.mp4", parameters, "high")
    write_clip(source, 1.2, 4.4, video=tmp_path / "clip.mp4")
    with av.open(str(source)) as whole, av.open(str(tmp_path / "clip.mp4")) as clip:
        wanted, found = ([f.to_ndarray(format="rgb24") for f in c.decode(video=0)] for c in (whole, clip))
    assert np.abs(np.array(found, int) - wanted[30:110]).mean(axis=(1, 2, 3)).max() < 4


@pytest.mark.parametrize("filler", [b"\0", b"\xee"])
def test_damage_is_not_copied(tmp_path, filler):
    source = make_source(tmp_path / "a.mp4")
    with av.open(str(source)) as container:
        place = list(container.demux())[60].pos
    data = source.read_bytes()
    source.write_bytes(data[:place] + filler * 300 + data[place + 300 :])
    write_clip(source, 1.2, 4.4, video=tmp_path / "clip.mp4")
    assert len(planes(tmp_path / "clip.mp4")) == 80


def test_chromium_plays_every_frame(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    write_clip(make_source(tmp_path / "a.mp4", "bframes=3"), 1.2, 3.32, video=tmp_path / "clip.mp4")
    address = "data:video/mp4;base64," + base64.b64encode((tmp_path / "clip.mp4").read_bytes()).decode()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        assert page.evaluate(PLAY, address) == [pytest.approx(2.12, abs=0.01), 53]
