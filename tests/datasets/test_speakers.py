"""Speakers that come from subtitles, in splits and exports."""

import toxcurate as tc
from tests.command import configure
from tests.subtitled import make_subtitled, vote

NAMELESS = ("SPEAKER_00", "Speaker 1", "Host", "Man 2", "B")


def test_only_a_name_joins_videos_and_a_contact_is_no_name(make_workspace, tmp_path):
    settings = {"ratios": [34, 33, 33], "group_by": "speaker"}
    workspace = configure(make_workspace("detoxy"), modalities=["text"], split=settings)
    for number, own in enumerate(["Asha", "Asha", "+91 98765 43210", "ravi@example.org"]):
        speakers = enumerate([*NAMELESS, own])
        cues = [(2 * n, 2 * n + 1, f"<v {name}>Line {n} of {number}.") for n, name in speakers]
        make_subtitled(tmp_path / "calls" / f"{number}.wav", cues, seed=number)
    tc.run(workspace, tmp_path / "calls", subtitles=True, clips=False)
    for item in list(tc.list_items(workspace)):
        vote(workspace, item["id"], [{"toxicity": "non-toxic"}] * 3)
    tc.export(workspace, tmp_path / "out", select=False, format="csv")
    rows = tc.read_dataset(tmp_path / "out").rows
    assert sorted(rows["split"].value_counts()) == [6, 6, 12]
    assert rows["speaker"].value_counts().pipe(lambda uses: uses[uses > 1]).to_dict() == {"Asha": 2}
    assert not rows["speaker"].str.contains("98765|ravi").any()
