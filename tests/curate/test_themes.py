"""A channel's intro and outro tie none of its videos, and are exported once."""

import numpy as np
import pytest

import toxcurate as tc
from tests.command import configure
from tests.media import RATE, babble, make_audio
from tests.subtitled import make_subtitled, vote
from toxcurate.curate.copies import copy_pairs
from toxcurate.curate.themes import themes_among
from toxcurate.workspace.queries.copies import SharedStretch

CALM = {"toxicity": "non-toxic"}


def everywhere(starts, seconds=20):
    """The stretches among sources 0, 1, ... that have one sound from these seconds on."""
    return [
        SharedStretch(str(later), start, start + seconds, str(earlier), starts[earlier])
        for later, start in enumerate(starts)
        for earlier in range(later)
    ]


@pytest.mark.parametrize(
    ("starts", "durations", "seconds", "is_theme"),
    [
        pytest.param([0, 2], [600, 60], 20, True, id="intro"),
        pytest.param([570, 370], [600, 400], 30, True, id="outro"),
        pytest.param([0, 0, 0], [45, 50, 55], 30, True, id="long intro of short videos"),
        pytest.param([40, 15, 70], [600, 500, 700], 20, True, id="intro after a teaser"),
        pytest.param([0, 0, 0, 300], [600, 600, 600, 900], 20, True, id="amid a special"),
        pytest.param([0, 0, 0, 0], [600, 600, 600, 20], 20, True, id="uploaded alone"),
        pytest.param([0, 0], [600, 20], 20, False, id="excerpt of the opening"),
        pytest.param([0, 0], [600, 30], 20, False, id="Short of the opening"),
        pytest.param([300, 0], [600, 200], 20, False, id="compilation"),
        pytest.param([40, 0], [600, 200], 20, False, id="compilation with an early excerpt"),
        pytest.param([580, 0], [600, 600], 20, False, id="recap"),
        pytest.param([300, 9, 3, 20], [600, 30, 25, 45], 20, False, id="Shorts of one excerpt"),
        pytest.param([0, 0], [600, 600], 60, False, id="a minute in common"),
    ],
)
def test_a_theme_is_known_by_its_place(starts, durations, seconds, is_theme):
    stretches = everywhere(starts, seconds)
    themes = themes_among(stretches, {str(source): length for source, length in enumerate(durations)})
    assert themes == set(stretches if is_theme else ())


def test_two_compilations_that_open_alike_are_both_tied_to_the_original():
    stretches = everywhere([300, 0, 0])
    assert themes_among(stretches, dict.fromkeys("012", 600)) == {SharedStretch("2", 0, 20, "1", 0)}


def test_a_channel_is_split_by_video_and_its_theme_is_exported_once(make_workspace, tmp_path):
    workspace = configure(make_workspace("detoxy"), modalities=["text"], split={"ratios": [34, 33, 33]})
    intro, outro, talks = babble(16, 7), babble(16, 8), [babble(24, seed) for seed in range(3)]
    sounds = [np.r_[intro, talk, outro] for talk in talks]
    sounds.append(np.r_[babble(8, 9), talks[1][4 * RATE : 20 * RATE], outro])
    for number, sound in enumerate(sounds):
        # No two texts are alike, so only the sound can tell.
        cues = [(at + 0.5, at + 3.5, f"Part {at} of {number}.") for at in range(0, len(sound) // RATE, 4)]
        make_audio(make_subtitled(tmp_path / "channel" / f"{number}.wav", cues), sound)
    done = tc.run(workspace, sorted(tmp_path.glob("channel/*.wav")), subtitles=True, clips=False)
    scraped = [outcome for stage, outcome in done if stage == "scrape"]
    first, second, third, short = (outcome.subject for outcome in scraped)
    assert [outcome.reason for outcome in scraped] == [None, None, None, "copy"]
    assert copy_pairs(workspace) == [(second, short)]
    assert sum(bool(item["flags"]) for item in tc.list_items(workspace, third)) == 8

    workspace.db.execute("UPDATE items SET flags = '[]'")
    for item in list(tc.list_items(workspace)):
        vote(workspace, item["id"], [CALM] * 3)
    (export,) = tc.export(workspace, tmp_path / "out", select=False)
    rows = tc.read_dataset(export.folder).rows
    assert rows["source"].value_counts().to_dict() == {first: 14, second: 6, third: 6, short: 6}
    assert export.left_out == {"in an intro or outro that an earlier video has": 20}
    split = dict(zip(rows["source"], rows["split"], strict=True))
    assert len({split[first], split[second], split[third]}) == 3 and split[short] == split[second]
