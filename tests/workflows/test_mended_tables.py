"""A table of comments that comes back with a few changes keeps its holds, redactions and takedown."""

import pytest

import toxcurate as tc
from tests.command import run_curate
from tests.curate.test_stretches import edit


def write(path, changes=()):
    texts = {n: f"comment {n} is about Zorawar" for n in range(100)} | dict(changes)
    path.write_text("\n".join(["id,text,sentiment", *(f"{n},{text},positive" for n, text in texts.items())]))
    return path


@pytest.fixture
def comments(make_workspace):
    return make_workspace("dravidian-sentiment")


def withhold(workspace):
    held, redacted, *_ = tc.list_items(workspace)
    edit(workspace, 0, {"flags": "do_not_publish"})
    tc.redact(workspace, redacted["id"], "Zorawar")
    return held, redacted


def flags(workspace):
    return {item["text"]: item["flags"] for item in tc.list_items(workspace) if item["flags"]}


@pytest.mark.parametrize("command", ["import", "scrape"])
def test_holds_and_redactions_come_back_after_a_restore(comments, tmp_path, command):
    older = tc.backup(comments, tmp_path / "backup").folder / "curate.db"
    run_curate(comments, command, write(tmp_path / "rows.csv"))
    held, redacted = withhold(comments)
    comments.close()
    (comments.root / "curate.db").write_bytes(older.read_bytes())
    with tc.Workspace(comments.root) as restored:
        run_curate(restored, command, write(tmp_path / "rows.csv", {100: "one more"}))
        assert flags(restored) == {held["text"]: ["do_not_publish"]}
        assert [row.item for row in tc.redact(restored)] == [redacted["id"]]


@pytest.mark.parametrize("command", ["import", "scrape"])
def test_a_forgotten_table_stays_out_and_another_with_a_few_of_its_rows_does_not(comments, tmp_path, command):
    run_curate(comments, command, write(tmp_path / "rows.csv"))
    tc.forget(comments, next(tc.list_items(comments))["source"])
    run_curate(comments, command, write(tmp_path / "rows.csv", {5: "mended", 100: "one more"}))
    assert list(tc.list_items(comments)) == []
    run_curate(comments, command, write(tmp_path / "other.csv", {n: f"other {n}" for n in range(80)}))
    assert len(list(tc.list_items(comments))) == 100


@pytest.mark.parametrize("command", ["import", "scrape"])
def test_a_tiny_forgotten_table_keeps_no_large_one_out(comments, tmp_path, command):
    (tmp_path / "tiny.csv").write_text("id,text,sentiment\n0,comment 0 is about Zorawar,positive")
    run_curate(comments, command, tmp_path / "tiny.csv")
    tc.forget(comments, next(tc.list_items(comments))["source"])
    run_curate(comments, command, write(tmp_path / "rows.csv"))
    assert len(list(tc.list_items(comments))) == 100


def test_a_row_that_is_mended_under_its_id_is_held(comments, tmp_path):
    run_curate(comments, "import", write(tmp_path / "rows.csv"))
    held, redacted = (item["text"] for item in withhold(comments))
    mended = {int(text.split()[1]): f"{text}!" for text in (held, redacted)}
    run_curate(comments, "import", write(tmp_path / "rows.csv", mended))
    assert flags(comments) == {
        held: ["do_not_publish"],
        f"{held}!": ["do_not_publish"],
        f"{redacted}!": ["redacted_elsewhere"],
    }
