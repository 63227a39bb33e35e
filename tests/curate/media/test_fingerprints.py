import pytest

from tests.media import babble, make_video, silence
from toxcurate.curate.media.encoding import write_clip
from toxcurate.curate.media.fingerprint import fingerprint, same_clip
from toxcurate.errors import CurateError


def test_a_clip_matches_itself_from_another_encoding_and_nothing_else(tmp_path):
    original = make_video(tmp_path / "a.mp4", 8)
    again = make_video(tmp_path / "a.webm", sound=babble(8) / 2, size=(320, 240), fps=30)
    write_clip(again, 2.31, 5.31, video=tmp_path / "clip.mp4", audio=tmp_path / "clip.wav")
    stored = fingerprint(original, 2.3, 5.3)
    assert same_clip(stored, fingerprint(tmp_path / "clip.mp4"))
    assert same_clip(stored, fingerprint(tmp_path / "clip.wav"))
    others = [
        fingerprint(original, 2.8, 5.8),
        fingerprint(original, 2.3, 4.8),
        fingerprint(make_video(tmp_path / "dubbed.mp4", sound=babble(8, seed=1)), 2.3, 5.3),
        fingerprint(make_video(tmp_path / "muted.mp4", sound=silence(8)), 2.3, 5.3),
        fingerprint(make_video(tmp_path / "other_picture.mp4", sound=babble(8), seed=1), 2.3, 5.3),
    ]
    assert not any(same_clip(stored, other) for other in others)


def test_silent_clips_are_told_apart_by_their_pictures(tmp_path):
    first, second = (make_video(tmp_path / f"{seed}.mp4", 3, audio=False, seed=seed) for seed in (0, 1))
    write_clip(first, 0, 3, video=tmp_path / "clip.mp4")
    assert same_clip(fingerprint(first), fingerprint(tmp_path / "clip.mp4"))
    assert not same_clip(fingerprint(first), fingerprint(second))


@pytest.mark.parametrize("text", ["", "c1:1:zz:", "c9:1:" + "8" * 256 + ":", "c1:1:88:"])
def test_a_damaged_fingerprint_is_an_error(text):
    with pytest.raises(CurateError, match="not a clip fingerprint"):
        same_clip(text, text)
