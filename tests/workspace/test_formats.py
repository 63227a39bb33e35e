"""A workspace of each released format opens whole. Add a folder under formats/ with each new one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from toxcurate.workspace import database

FORMATS = Path(__file__).parent / "formats"


def test_every_format_has_its_workspace():
    assert sorted(int(path.name) for path in FORMATS.iterdir()) == [
        int(path.name) for path in sorted(database.MIGRATIONS.glob("[0-9]*"))
    ]


@pytest.mark.parametrize("stored", sorted(FORMATS.iterdir()), ids=lambda path: path.name)
def test_a_released_workspace_opens_whole(stored, curate, tmp_path, workspace):
    shutil.copy(stored / "curate.toml", tmp_path)
    with closing(sqlite3.connect(tmp_path / "curate.db")) as db:
        db.executescript((stored / "curate.sql").read_text(encoding="utf-8"))
    records = {
        kind: curate("-w", tmp_path, "list", kind, "--json").rows
        for kind in ("sources", "words", "items", "judgments", "labels")
    }
    assert [len(rows) for rows in records.values()] == [6, 157, 24, 72, 24]
    assert "Only a fool would miss that goal." in [item["text"] for item in records["items"]]
    assert sum(label["split"] == "test" for label in records["labels"]) == 4
    kappa = curate("-w", tmp_path, "annotate", "agreement", "--json").rows[0]["fleiss_kappa"]
    assert kappa == pytest.approx(0.83, abs=0.005)
    # Editing a released migration, in place of adding one, would leave old workspaces with other columns.
    query = "SELECT m.name, c.name FROM sqlite_master AS m, pragma_table_info(m.name) AS c ORDER BY 1, 2"
    with closing(sqlite3.connect(tmp_path / "curate.db")) as db:
        assert db.execute(query).fetchall() == [tuple(row) for row in workspace.db.execute(query)]
