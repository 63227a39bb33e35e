"""Items that are labelled on some tasks only, from the workspace to each reader."""

import json
from collections import Counter

import pandas as pd
import pytest

import toxcurate as tc
from tests.command import configure
from tests.datasets.annotated import add_clips, load_with_huggingface, make_videos
from tests.datasets.synthetic import add_videos
from tests.web import serve_site
from toxcurate.options import FORMATS
from toxcurate.schemas.records import Item
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.items import add_items

RECIPE = """
name = "levels"
unit = "comment"
modalities = ["text"]
guidelines = "Synthetic."
features = [{name = "sarcasm", question = "Sarcastic?"}, {name = "unasked", question = "Added later?"}]
tasks = [
    {name = "offence", question = "Offensive?", classes = ["no", "yes"]},
    {name = "target", question = "At whom?", classes = ["person", "group"], only_if = {offence = "yes"}},
    {name = "stars", question = "How good?", classes = ["2", "1", "-1", "0"]},
    {name = "added", question = "Added later?", classes = ["b", "a"]},
]
"""
LABELS = [
    {"offence": "yes", "target": "group", "stars": "1", "sarcasm": "yes"},
    {"offence": "yes", "stars": "-1"},
    {"offence": "no", "stars": "2", "sarcasm": "no"},
    {"stars": "0"},
    {"offence": "no"},
]
QUESTIONS = ["offence", "target", "stars", "added", "sarcasm", "unasked"]


def stored_labels(workspace):
    return {
        item: json.loads(classes)
        for item, classes in workspace.db.execute("SELECT item, classes FROM labels")
    }


def labels_in(rows, questions=QUESTIONS):
    return {item: row.dropna().to_dict() for item, row in rows.set_index("id")[questions].iterrows()}


@pytest.fixture(scope="module")
def levels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("levels")
    (folder / "levels.toml").write_text(RECIPE)
    with Workspace.create(folder / "workspace", folder / "levels.toml") as workspace:
        add_videos(workspace, 60, LABELS, sizes=(1, 2))
        # Every item has votes on `target`, though most have no label for it.
        workspace.db.execute(
            "UPDATE labels SET votes = ?", [json.dumps({"target": {"person": 1, "group": 3}})]
        )
        for name in FORMATS:
            tc.export(workspace, folder / name, format=name)
        yield workspace


@pytest.mark.parametrize("name", FORMATS)
def test_what_has_no_answer_is_null(levels, name, curate):
    rows = tc.read_dataset(levels.root.parent / name).rows
    assert labels_in(rows) == stored_labels(levels)
    assert list(rows["target_soft"].notna()) == list(rows["target"].notna())
    assert {tuple(shares) for shares in rows["target_soft"].dropna()} == {(0.25, 0.75)}
    curate("audit", levels.root.parent / name)


@pytest.mark.parametrize("name", FORMATS)
def test_tasks_load_as_class_labels_in_the_recipes_order(levels, name, tmp_path):
    train = load_with_huggingface(levels.root.parent / name, tmp_path)["train"]
    if name == "webdataset":
        train = train.flatten()
        train = train.rename_columns({column: column.removeprefix("json.") for column in train.column_names})
    stored = stored_labels(levels)
    for task in levels.recipe.tasks:
        # In a CSV file, an apostrophe keeps a spreadsheet from taking -1 for a formula.
        assert tuple(label.lstrip("'") for label in train.features[task.name].names) == task.class_names
        named = [None if place is None else task.class_names[place] for place in train[task.name]]
        assert named == [stored[item].get(task.name) for item in train["id"]]
    halves = train.train_test_split(0.5, stratify_by_column="stars", seed=0)
    first, second = (Counter(half["stars"]) for half in halves.values())
    assert len(first) == 5 and all(abs(first[place] - second[place]) <= 1 for place in first)


@pytest.mark.parametrize("name", ["huggingface", "csv", "jsonl"])
def test_croissant_reads_nulls(levels, name):
    import mlcroissant

    records = mlcroissant.Dataset(levels.root.parent / name / "croissant.json").records("train")
    found = {r["train/id"].decode(): r["train/stars"] and r["train/stars"].decode() for r in records}
    expected = stored_labels(levels)
    assert {item for item in found if found[item] is None} == {i for i in found if "stars" not in expected[i]}


def test_the_card_counts_each_tasks_labelled_rows(levels):
    card = (levels.root.parent / "csv" / "README.md").read_text(encoding="utf-8")
    labels = pd.DataFrame(stored_labels(levels).values())
    assert f"| target | {labels['target'].count()} | offence is yes |" in card
    assert "| added | 0 |" in card
    assert f"| sarcasm | {(labels['sarcasm'] == 'yes').sum()} | {labels['sarcasm'].count()} |" in card


def test_methods_are_given_by_task_and_shares_are_no_votes(levels, make_workspace, tmp_path):
    workspace = make_workspace(levels.root / "curate.toml")
    add_videos(workspace, 1, LABELS[1:2], sizes=(1, 1))
    workspace.db.execute(
        "UPDATE labels SET method = 'expert', methods = ?, votes = ?",
        ['{"offence": "imported"}', '{"offence": {"yes": 0.75, "no": 0.25}}'],
    )
    tc.export(workspace, tmp_path / "out")
    (row,) = tc.read_dataset(tmp_path / "out").rows.itertuples()
    assert (row.method, row.offence_method, row.stars_method) == ("expert", "imported", "expert")
    assert row.offence_soft == [0.25, 0.75] and pd.isna(row.offence_votes) and pd.isna(row.target_method)
    assert "labels of stars were settled: 1 by an expert" in (tmp_path / "out" / "README.md").read_text(
        "utf-8"
    )


def test_a_renamed_task_keeps_its_votes_and_method(make_workspace, tmp_path):
    (tmp_path / "renamed.toml").write_text(
        RECIPE.replace('name = "stars"', 'name = "rating", aliases = ["stars"]')
    )
    workspace = make_workspace(tmp_path / "renamed.toml")
    add_videos(workspace, 1, LABELS[1:2], sizes=(1, 1))
    workspace.db.execute(
        "UPDATE labels SET methods = ?, votes = ?", ['{"stars": "imported"}', '{"stars": {"-1": 2}}']
    )
    tc.export(workspace, tmp_path / "out")
    (row,) = tc.read_dataset(tmp_path / "out").rows.itertuples()
    assert (row.rating, row.rating_votes, row.rating_method) == ("-1", [0, 0, 2, 0], "imported")


def test_subsets_go_by_the_rows_that_have_the_task(levels, make_workspace, tmp_path):
    tc.export(levels, tmp_path / "few", shots=2, shots_task="offence")
    train = tc.read_dataset(tmp_path / "few").rows.query("split == 'train'")
    assert sorted(train["offence"]) == ["no", "no", "yes", "yes"]
    with pytest.raises(tc.CurateError, match="No item has a label for added"):
        tc.export(levels, tmp_path / "few", shots=1, shots_task="added")

    workspace = configure(
        make_workspace(levels.root / "curate.toml"), export={"balance": {"yes": 1, "no": 1}}
    )
    for prefix, count, label in (
        ("a", 5, {"offence": "yes"}),
        ("b", 20, {"offence": "no"}),
        ("c", 9, LABELS[3]),
    ):
        add_videos(workspace, count, [label], sizes=(1, 1), prefix=prefix)
    tc.export(workspace, tmp_path / "even")
    offences = tc.read_dataset(tmp_path / "even").rows["offence"].fillna("none")
    assert offences.value_counts().to_dict() == {"yes": 5, "no": 5, "none": 9}


def test_a_release_rehydrates_with_the_labels_that_it_has(workspace, tmp_path):
    videos, tasks = make_videos(tmp_path, 1), list(workspace.recipe.task_names)
    first, second = (item.id for item in add_clips(workspace, videos))
    given = [(first, '{"sentiment": "neutral"}'), (second, '{"severity": "2"}')]
    workspace.db.executemany("INSERT INTO labels (item, classes, method) VALUES (?, ?, 'imported')", given)
    tc.export(workspace, tmp_path / "release", release=True)
    with Workspace.create(tmp_path / "rebuilt", "toxcmm") as rebuilt:
        tc.scrape(rebuilt, videos)
        result = tc.rehydrate(rebuilt, tmp_path / "release", transcribe=False)
        tc.export(rebuilt, tmp_path / "again", keep_splits=True)
    assert [(loss.task, loss.items) for loss in result.losses] == [(task, 1) for task in tasks]
    assert labels_in(tc.read_dataset(tmp_path / "again").rows, tasks) == {
        first: {"sentiment": "neutral"},
        second: {"toxicity": "toxic", "severity": "2"},  # A constraint decides the first.
    }


@pytest.fixture
def site():
    with serve_site() as running:
        yield running


def test_an_imported_whole_video_comes_back_with_its_id_and_shares(workspace, site, tmp_path):
    rebuilt = tmp_path / "rebuilt"
    (source,) = tc.scrape(workspace, [site.add("/whole.mp4", make_videos(tmp_path, 1)[0])])
    add_items(workspace, [Item("iwhole", source.subject, "import", extra={"published_id": "0042"})])
    shares = {"sentiment": {"positive": 0.75, "negative": 0.25}}
    workspace.db.execute(
        "INSERT INTO labels (item, classes, votes, method) VALUES ('iwhole', ?, ?, 'imported')",
        [json.dumps({"sentiment": "positive"}), json.dumps(shares)],
    )
    tc.export(workspace, tmp_path / "release", release=True, format="csv")
    result = tc.rehydrate(rebuilt, tmp_path / "release", transcribe=False, pause=0)
    assert (result.rebuilt, result.unchecked) == (1, 0)
    with Workspace(rebuilt) as again:
        tc.export(again, tmp_path / "again", keep_splits=True)
    (row,) = tc.read_dataset(tmp_path / "again").rows.itertuples()
    assert (row.published_id, row.sentiment_soft) == ("0042", [0.75, 0, 0.25])
