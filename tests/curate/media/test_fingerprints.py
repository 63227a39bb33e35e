from itertools import combinations

import numpy as np
import pytest

from tests.media import babble, make_audio, make_video, silence, tone
from toxcurate.curate.media.copies import find_copies, recording_fingerprint
from toxcurate.curate.media.encoding import write_clip
from toxcurate.curate.media.fingerprint import fingerprint, same_clip
from toxcurate.curate.media.probe import probe
from toxcurate.errors import CurateError


def copies_among(paths):
    return find_copies([recording_fingerprint(path, probe(path)) for path in paths])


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


def test_reuploads_and_excerpts_are_found(tmp_path):
    talk = babble(40, seed=1)
    paths = [
        make_audio(tmp_path / "talk.wav", talk),
        make_audio(tmp_path / "other.wav", babble(40, seed=2)),
        make_audio(tmp_path / "new_opening.mp3", np.r_[babble(3.21, seed=3), talk / 2]),
        make_audio(tmp_path / "excerpt.m4a", talk[200_001:440_000]),
    ]
    assert copies_among(paths) == [(0, 2), (0, 3), (2, 3)]


def test_a_shared_jingle_or_blankness_links_nothing(tmp_path):
    jingle = babble(4, seed=9)
    sounds = [
        np.r_[jingle, babble(12, 1)],
        np.r_[jingle, babble(12, 2)],
        silence(5),
        silence(6),
        tone(5),
        tone(6),
    ]
    # With a closing jingle too, and the same length, as in a series made from a template.
    sounds += [np.r_[jingle, babble(30, seed), babble(4, seed=8)] for seed in (3, 4)]
    assert copies_among([make_audio(tmp_path / f"{n}.wav", sound) for n, sound in enumerate(sounds)]) == []
    assert find_copies([]) == find_copies([None]) == []


def test_silent_videos_are_matched_by_their_pictures(tmp_path):
    paths = [
        make_video(tmp_path / "a.mp4", 6, audio=False),
        make_video(tmp_path / "b.mp4", 6, audio=False, seed=1),
        make_video(tmp_path / "a.webm", sound=silence(6), size=(320, 240), fps=30),
    ]
    assert copies_among(paths) == [(0, 2)]


def test_many_copies_are_all_connected(tmp_path):
    path = make_audio(tmp_path / "a.wav", seconds=5)
    pairs = find_copies([recording_fingerprint(path, probe(path))] * 200)
    assert {(n, n + 1) for n in range(199)} <= set(pairs) < set(combinations(range(200), 2))
