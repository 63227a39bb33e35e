import shutil
import socket
import sqlite3
from dataclasses import replace

import pytest

from tests.datasets.annotated import HARMLESS, add_clips, contents, label_clips, make_videos
from tests.datasets.synthetic import add_video
from tests.media import make_video
from tests.youtube import canned_youtube
from toxcurate.annotate.studio.client import open_client
from toxcurate.annotate.studio.connection import save_connection, saved_connection
from toxcurate.curate.clips import ensure_clips
from toxcurate.curate.corrections import add_correction
from toxcurate.datasets.reading import read_dataset
from toxcurate.schemas.records import Word
from toxcurate.workflows import forget as forgetting
from toxcurate.workspace import takedowns
from toxcurate.workspace.queries.outputs import writing_output
from toxcurate.workspace.queries.sources import replace_transcript
from toxcurate.workspace.queries.tombstones import unfinished_takedowns

PEOPLE = ("first", "second", "third")


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    return make_videos(tmp_path_factory.mktemp("videos"), 2)


@pytest.fixture
def items(workspace, videos):
    items = add_clips(workspace, videos)
    ensure_clips(workspace, [item.id for item in items])
    return items


def source_ids(workspace):
    return [row[0] for row in workspace.db.execute("SELECT id FROM sources")]


def task_texts(workspace):
    with open_client(workspace) as client:
        projects = [row[0] for row in workspace.db.execute("SELECT project FROM studio_projects")]
        return str(
            [task["data"] for project in projects for task in client.tasks(project, include="id,data")]
        )


def test_nothing_of_the_source_stays_in_any_file(workspace, items, videos, tmp_path, curate):
    gone, kept = items[0], items[2]
    label_clips(workspace, items)
    replace_transcript(workspace, gone.source, [Word(n, n + 1, "an-earlier-word") for n in range(500)])
    replace_transcript(workspace, gone.source, [Word(0, 1, "a-later-word")])
    add_correction(workspace, gone.id, "a-corrected-text", "curator")
    clip = next(workspace.root.rglob(f"{gone.id}.wav")).read_bytes()
    curate(workspace, "export", tmp_path / "out")

    (row,) = curate(workspace, "forget", videos[0], "--yes", "--reason", "asked", "--json").rows
    assert (row["source"], row["items"], row["judgments"]) == (gone.source, 2, 6)
    everything = b"".join(contents(workspace.root).values())
    for trace in ("an-earlier-word", "a-later-word", "a-corrected-text", gone.text, videos[0].name):
        assert trace.encode() not in everything
    assert clip not in everything
    assert videos[0].read_bytes() not in everything
    assert kept.text.encode() in everything
    assert len(curate(workspace, "list", "judgments", "--json").rows) == 6
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        workspace.db.execute("DELETE FROM judgments")
    curate(workspace, "export", tmp_path / "out")
    assert set(read_dataset(tmp_path / "out").rows["source"]) == {kept.source}


def test_the_exports_and_backups_that_hold_the_source_are_named(workspace, videos, tmp_path, curate):
    near, far = workspace.root / "out", tmp_path / "far"
    label_clips(workspace, add_clips(workspace, videos[1:]))
    curate(workspace, "export", far / "too-early", "--format", "csv")
    curate(workspace, "backup", far / "early-backup")
    add_video(workspace, "gone", [("take this down", HARMLESS)], title="A prank")
    curate(workspace, "export", near, "--release")
    curate(workspace, "export", far / "runs", "--runs", 2)
    curate(workspace, "export", far / "deleted")
    shutil.rmtree(far / "deleted")
    curate(workspace, "export", tmp_path / "sibling", "--format", "jsonl")
    curate(workspace, "backup", far / "backup")
    workspace.close()
    (home := tmp_path / "new-home").mkdir()
    for folder in (workspace.root, tmp_path / "sibling"):
        folder.rename(home / folder.name)
    root, before = home / workspace.root.name, contents(far)

    (row,) = curate("-w", root, "forget", "A prank", "--yes", "--json").rows
    assert row["exports"] == [str(far / "runs"), str(home / "sibling"), str(root / "out")]
    assert row["backups"] == [str(far / "backup")]
    assert contents(far) == before

    curate("-w", root, "export", far / "runs")
    said = curate("-w", root, "forget", "gone").stdout
    assert f"The backup {far / 'backup'} still holds it" in said and "runs" not in said


def test_a_forgotten_video_stays_out_under_any_name(workspace, videos, curate):
    with canned_youtube() as youtube:
        url = youtube.add("abcdefghijk", videos[0])
        curate(workspace, "scrape", url)
        curate(workspace, "forget", "https://youtu.be/abcdefghijk?t=3", "--yes")
        again = curate(workspace, "scrape", url, videos[0], "--json").rows
    assert [row["reason"] for row in again] == ["forgotten"] * 2
    assert not source_ids(workspace)
    assert "forgotten before" in curate(workspace, "forget", "abcdefghijk").stdout


@pytest.mark.parametrize(
    ("reply", "message"), [("", "pass --yes"), ("n\n", "Nothing was"), ("\n", "Nothing was")]
)
def test_nothing_goes_without_a_yes(workspace, items, curate, reply, message):
    assert message in curate(workspace, "forget", items[0].source, stdin=reply, ok=False).stderr
    assert len(source_ids(workspace)) == 2
    assert "2 items" in curate(workspace, "forget", items[0].source, stdin="y\n").stderr
    assert source_ids(workspace) == [items[2].source]


def test_an_unknown_source_is_an_error(workspace, curate):
    assert (
        "has no source"
        in curate(workspace, "forget", "https://youtu.be/abcdefghijk", "--yes", ok=False).stderr
    )


def test_a_reupload_is_pointed_out(workspace, tmp_path, curate):
    files = [make_video(tmp_path / f"{width}.mp4", 12, size=(width, 48), fps=10) for width in (64, 80)]
    first, second = (row["source"] for row in curate(workspace, "scrape", *files, "--json").rows)
    assert f"also in {second}" in curate(workspace, "forget", first, "--yes").stderr


def test_a_forget_that_was_cut_short_is_finished(workspace, items, curate, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(takedowns, "erase_files", interrupted)
        forgetting.forget(workspace, items[0].source)
    assert unfinished_takedowns(workspace) == [items[0].source]
    assert f"curate forget {items[0].source}" in curate(workspace, "status").stdout
    curate(workspace, "forget", items[0].source)
    assert "forget" not in curate(workspace, "status").stdout
    assert not list(workspace.root.rglob(items[0].source))
    assert not unfinished_takedowns(workspace)


def test_label_studio_is_purged_once_it_is_back(workspace, items, studio, curate):
    gone, kept = items[0], items[2]
    curate(studio.attach(workspace), "annotate", "add", *PEOPLE, "--scripted")
    curate(workspace, "annotate", "push")
    studio.answer(workspace, "first", HARMLESS)
    assert gone.text in task_texts(workspace)

    connection = saved_connection(workspace)
    # A socket of our own that is bound and never listens refuses connections, as a stopped server does.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        save_connection(workspace, replace(connection, url=f"http://127.0.0.1:{closed.getsockname()[1]}"))
        assert "still holds its copies" in curate(workspace, "forget", gone.source, "--yes", ok=False).stderr
    assert gone.text.encode() not in b"".join(contents(workspace.root).values())

    save_connection(workspace, connection)
    curate(workspace, "annotate", "pull")
    assert {row["item"] for row in curate(workspace, "list", "judgments", "--json").rows} == {
        "i1clip0",
        "i1clip1",
    }
    curate(workspace, "forget", gone.source)
    assert gone.text not in task_texts(workspace)
    assert kept.text in task_texts(workspace)
    assert gone.text.encode() not in b"".join(contents(studio.workspace.root).values())
    assert not unfinished_takedowns(workspace)


def test_the_reports_and_tables_that_hold_the_source_are_named(workspace, items, tmp_path, curate):
    gone, kept = items[0].source, items[2].source
    label_clips(workspace, items)
    whole, other, deleted = (tmp_path / f"{name}.xlsx" for name in ("whole", "other", "deleted"))
    curate(workspace, "report")
    curate(workspace, "edit", "--out", whole)
    curate(workspace, "edit", "--out", other, "--source", kept)
    curate(workspace, "edit", "--out", deleted)
    deleted.unlink()
    report = workspace.root / "report.html"
    assert items[1].text in report.read_text(encoding="utf-8")

    (row,) = curate(workspace, "forget", gone, "--yes", "--json").rows
    assert (row["reports"], row["tables"], row["models"]) == ([str(report)], [str(whole)], [])
    curate(workspace, "report")
    said = curate(workspace, "forget", gone).stdout
    assert f"The table {whole} still holds it" in said and report.name not in said


def test_an_output_whose_rewriting_was_stopped_is_still_named(workspace, items, tmp_path):
    (model := tmp_path / "model").mkdir()
    with writing_output(workspace, "model", model, [items[0].source]):
        pass
    with pytest.raises(KeyboardInterrupt), writing_output(workspace, "model", model, [items[2].source]):
        raise KeyboardInterrupt
    assert forgetting.forget(workspace, items[0].source).models == [model]
