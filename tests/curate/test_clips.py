import shutil

import toxcurate as tc
from tests.media import make_audio, make_video
from toxcurate.curate.clips import ensure_clips
from toxcurate.schemas.records import Item
from toxcurate.workspace.queries.items import add_items, get_items


def items_from(workspace, path, spans):
    source = tc.scrape(workspace, [path])[0].subject
    items = [Item(f"item-{path.stem}-{n}", source, "cut", *span) for n, span in enumerate(spans)]
    add_items(workspace, items)
    return [item.id for item in items]


def clips(workspace, ids):
    stored = [path for item in get_items(workspace, ids) for path in (item.video, item.audio)]
    return [path and workspace.path(path).read_bytes() for path in stored]


def test_a_deleted_clip_comes_back_the_same_in_a_moved_workspace(workspace, tmp_path):
    ids = items_from(workspace, make_video(tmp_path / "a.mp4", 6), [(n / 2, n / 2 + 1) for n in range(10)])
    assert [(o.subject, o.status) for o in ensure_clips(workspace, ids[::-1], 3)] == [
        (i, "done") for i in ids[::-1]
    ]
    before = clips(workspace, ids)
    workspace.close()
    with tc.Workspace(shutil.move(workspace.root, tmp_path / "moved")) as moved:
        items = get_items(moved, ids)
        moved.path(items[3].video).unlink()
        moved.path(items[4].audio).write_bytes(b"")
        assert [o.subject for o in ensure_clips(moved, ids, 1) if o.status == "done"] == ids[3:5]
        assert clips(moved, ids) == before and all(before)


def test_clips_follow_the_recipe_and_the_source(make_workspace, tmp_path):
    video, mute = make_video(tmp_path / "v.mp4"), make_video(tmp_path / "mute.mp4", audio=False)
    for recipe, path, expected in [
        ("detoxy", video, [False, True]),
        ("toxcmm", make_audio(tmp_path / "a.mp3", cover_art=True), [False, True]),
        ("mmob", mute, [True, True]),
    ]:
        workspace = make_workspace(recipe)
        ids = items_from(workspace, path, [(0, 1)])
        assert [ensure_clips(workspace, ids)[0].status for _ in range(2)] == ["done", "skipped"]
        assert list(map(bool, clips(workspace, ids))) == expected


def test_each_failure_is_its_own_items(workspace, tmp_path):
    good = items_from(workspace, make_video(tmp_path / "a.mp4"), [(0, 1), (5, 6)])
    lost = items_from(workspace, make_video(tmp_path / "b.mp4", seed=1), [(0, 1)])
    shutil.rmtree(workspace.path("media/sources") / get_items(workspace, lost)[0].source)
    outcomes = ensure_clips(workspace, [*lost, "nothing", *good])
    assert [outcome.reason for outcome in outcomes] == ["missing", "unknown-item", None, "bad-span"]


def test_an_id_cannot_name_a_path(workspace, tmp_path):
    source = tc.scrape(workspace, [make_video(tmp_path / "a.mp4")])[0].subject
    ids = ["../../../out", "CON", "-a.b"]
    add_items(workspace, [Item(id, source, "import", 0, 0.5) for id in ids])
    ensure_clips(workspace, ids)
    folder = workspace.path("media/clips") / source
    assert {workspace.path(item.video).resolve().parent for item in get_items(workspace, ids)} == {folder}
    assert len(list(folder.iterdir())) == 6
