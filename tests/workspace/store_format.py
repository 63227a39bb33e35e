"""Stores a small workspace of the newest format under formats/, for `test_formats.py`.

Run `python -m tests.workspace.store_format` before a new format is released, and never after.
"""

import csv
import json
import shutil
import tempfile
from pathlib import Path

import toxcurate as tc
from tests.annotate.campaigns import says
from tests.command import run_curate
from tests.subtitled import make_subtitled
from toxcurate.annotate.people import enrol
from toxcurate.annotate.rounds.planning import plan
from toxcurate.workspace import database

HEADING = "-- Synthetic recordings and scripted answers, as format {} stores them. Never edit this.\n"


def fill(workspace, scratch):
    recordings = [
        make_subtitled(
            scratch / f"talk{n}.wav", [(1, 2, f"Topic {n} is {word}."), (3, 4, f"{word} again.")], n
        )
        for n, word in enumerate(["cricket", "weather", "cinema", "traffic", "breakfast", "gardening"])
    ]
    run_curate(workspace, "run", *recordings, "--subtitles")
    run_curate(workspace, "edit", "--out", scratch / "items.csv")
    text = (scratch / "items.csv").read_text(encoding="utf-8")
    (scratch / "items.csv").write_text(text.replace("is cricket", "is football"), encoding="utf-8")
    run_curate(workspace, "edit", "--apply", scratch / "items.csv")
    with (scratch / "train.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["text", "severity", "sentiment"], ["An imported row.", "0", "neutral"]])
    run_curate(workspace, "import", "toxcmm", scratch / "train.csv")
    enrol(workspace, ["scripted-1", "scripted-2", "scripted-3"], scripted=True)
    plan(workspace, 10)
    for assignment, item, name in workspace.db.execute(
        "SELECT id, item, annotator FROM assignments"
    ).fetchall():
        number = int(item[1:], 16)
        answers = workspace.recipe.complete(says(number % 2 + (name == "scripted-1" and number % 3 == 0)))
        workspace.db.execute(
            "INSERT INTO judgments (assignment, answers) VALUES (?, ?)", (assignment, json.dumps(answers))
        )
    plan(workspace)
    run_curate(workspace, "export", scratch / "dataset")


def main():
    with (
        tempfile.TemporaryDirectory() as scratch,
        tc.Workspace.create(Path(scratch, "w"), "toxcmm", "en") as workspace,
    ):
        fill(workspace, Path(scratch))
        version = database.format_version(workspace.db)
        folder = Path(__file__).parent / "formats" / str(version)
        folder.mkdir(exist_ok=True)
        shutil.copy(workspace.root / "curate.toml", folder)
        workspace.db.row_factory = None
        statements = [*workspace.db.iterdump(), f"PRAGMA user_version = {version};", ""]
        (folder / "curate.sql").write_text(HEADING.format(version) + "\n".join(statements), encoding="utf-8")


if __name__ == "__main__":
    main()
