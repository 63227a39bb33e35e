import toxcurate as tc
from tests.subtitled import make_subtitled, vote


def test_a_span_that_is_put_back_by_hand_has_its_label_at_once(make_workspace, tmp_path):
    workspace, table = make_workspace("detoxy"), tmp_path / "edit.csv"
    tc.run(workspace, make_subtitled(tmp_path / "talk.wav"), subtitles=True, clips=False)
    first = next(iter(tc.list_items(workspace)))
    vote(workspace, first["id"], [{"toxicity": "toxic"}] * 3)
    for start in (1.0, first["start"]):
        tc.annotate.resolve(workspace)
        table.write_text(f"item,start\n{next(iter(tc.list_items(workspace)))['id']},{start}", "utf-8")
        tc.edit(workspace, apply=table, yes=True)
    assert [(row["item"], row["toxicity"]) for row in tc.list_labels(workspace)] == [(first["id"], "toxic")]
