"""A column has a role when it is named, declared, or alone under a usual heading. Anything else is asked."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import toxcurate as tc
from tests.datasets.importing.tables import rows

TEXTS = [
    f"{who} {what}"
    for who in ("my aunt", "the cook", "a pilot", "our cat")
    for what in ("sang on", "ran off")
]


def table(**columns):
    """Each column's values repeat down the rows of `TEXTS`, which stand where a column is None."""
    cells = [TEXTS if values is None else (list(values) * 8)[:8] for values in columns.values()]
    return "\n".join(map(",".join, [columns, *zip(*cells, strict=True)])) + "\n"


@pytest.fixture
def new(tmp_path):
    return "-w", tmp_path / "new", "import"


@pytest.fixture
def stored(tmp_path):
    def stored(*columns):
        with tc.Workspace(tmp_path / "new") as workspace:
            return rows(workspace, *columns)

    return stored


@pytest.mark.parametrize(
    ("text", "options", "tasks"),
    [
        (table(comment=["unsure", "checked"], tweet=None, label="ab"), "--text tweet", ["label"]),
        (table(text=None, task_1="ab", task_2="cde"), "--label task_1,task_2", ["task_1", "task_2"]),
        (table(text=None, mood="ab", like_count="012", quote_count="20"), "--label mood", ["mood"]),
        (table(said=None, mood="ab"), "--text said --label mood", ["mood"]),
        (table(text=None, label="ab", category="cde"), "--label label", ["label"]),
        (table(text=None, rater1="ab", rater2="ab"), "--votes rater1,rater2", ["label"]),
        (table(text=None, label="ab", id="12345678", post_id="1"), "--id id", ["label"]),
        (table(text=None, **{'"Rude, or not?"': "ab"}), "--label Rude  or not?", ["rude_or_not"]),
    ],
)
def test_what_is_unclear_stores_nothing_and_shows_the_command(
    curate, new, stored, write, text, options, tasks
):
    asked = curate(*new, write("a.csv", text), ok=False)
    assert not new[1].exists() and "my aunt sang on | my aunt ran off" in asked.stderr
    assert " ".join(asked.suggestion[4:]) == options
    (outcome,) = curate(*asked.suggestion, "--json").rows
    assert (list(outcome["classes"]), stored("text")) == (tasks, [(text,) for text in sorted(TEXTS)])


def test_an_existing_workspace_asks_too_and_takes_the_other_files(curate, new, stored, write):
    curate(*new, write("a.csv", "post,label\none,a\ntwo,b\n"))
    files = (
        write("b.csv", table(tweet=None, comment="x", label="ab")),
        write("c.csv", "text,label\nthree,a\n"),
    )
    asked = curate(*new, *files, ok=False)
    assert len(stored("text")) == 3 and asked.suggestion[-2:] == ["--text", "tweet"]
    assert [row["reason"] for row in curate(*new, *files, "--json", ok=False).rows] == ["unclear", None]


def test_every_import_shows_its_columns_and_classes(curate, new, write):
    path = write(
        "a.csv", table(content=None, toxic="001", one_hot=['"[1, 0]"', '"[0, 1]"'], own_id="12345678")
    )
    lines = [line.split() for line in curate(*new, path, "--label", "toxic").stdout.splitlines()]
    assert lines[2:] == [
        ["column", "read", "as"],
        ["content", "text"],
        ["toxic", "label", "of", "toxic"],
        ["one_hot", "ignored"],
        ["own_id", "ignored"],
        [],
        ["task", "class", "rows"],
        ["toxic", "0", "6"],
        ["toxic", "1", "2"],
    ]
    (outcome,) = curate(*new, path, "--json").rows
    assert (outcome["columns"]["one_hot"], outcome["classes"]) == ("ignored", {"toxic": {"0": 6, "1": 2}})
    assert "--id own_id" in outcome["detail"]


def test_a_strangers_table_cannot_steer_the_terminal(curate, new, write):
    asked = curate(*new, write("a.csv", 'text,mo\x1b[2Jod\n"a\x1b[2J\nb",x\nc,y\n'), ok=False)
    assert "\x1b" not in asked.stderr and "a [2J b" in asked.stderr


@pytest.mark.parametrize(
    ("missing", "counts"),
    [
        ("kind:none", {"rude": 8, "kind": 4}),
        ("kind=NONE", {"rude": 8, "kind": 4}),
        ("none", {"rude": 6, "kind": 4}),
    ],
)
def test_a_missing_value_costs_only_its_own_task(curate, new, write, missing, counts):
    path = write(
        "a.csv", table(text=None, rude=["no", "yes", "none", "yes"], kind=["none", "slur", "none", "threat"])
    )
    for options in (("--label", "rude,kind", "--missing", missing), ()):  # the recipe remembers both
        (outcome,) = curate(*new, path, *options, "--json").rows
        assert {task: sum(own.values()) for task, own in outcome["classes"].items()} == counts


def test_a_missing_vote_leaves_the_ties(curate, new, write):
    path = write("a.csv", "text,a,b\nu,1,1\nv,0,0\nw,1,0\nx,0,1\ny,0.5,\nz,0,0\n")
    curate(*new, path, "--votes", "a,b", "--missing", "0.5")
    (task,) = curate(*new[:2], "annotate", "agreement", "--json").rows
    # Of ten votes four are 1, and two of the five pairs differ.
    assert (task["items"], task["krippendorff_alpha"]) == (5, pytest.approx(1 - 9 * 4 / (2 * 4 * 6)))


def test_a_class_label_declares_the_task_and_the_order_of_its_classes(curate, new, tmp_path):
    features = {
        "info": {"features": {"verdict": {"names": ["none", "hate", "abuse"], "_type": "ClassLabel"}}}
    }
    columns = {"id": range(8), "text": TEXTS, "verdict": [0, 1] * 4, "category": ["x", "y"] * 4}
    pq.write_table(
        pa.table(columns, metadata={"huggingface": json.dumps(features)}), tmp_path / "test.parquet"
    )
    (outcome,) = curate(*new, tmp_path / "test.parquet", "--json").rows
    assert list(outcome["classes"]["verdict"].items()) == [("none", 4), ("hate", 4), ("abuse", 0)]
    curate(*new[:2], "export", tmp_path / "out", "--keep-splits")
    (tmp_path / "answers.csv").write_text("id,prediction\n" + "".join(f"{n},{n % 2}\n" for n in range(8)))
    assert tc.evaluate(tmp_path / "answers.csv", tmp_path / "out", baselines=False)[0].accuracy == 1


@pytest.mark.parametrize("layout", ["huggingface", "csv", "jsonl", "paper"])
def test_our_own_export_declares_its_columns(curate, new, stored, write, tmp_path, layout):
    path = write("a.csv", table(id="12345678", said=None, rude=["yes", "no"], kind="cab"))
    curate("-w", tmp_path / "first", "import", path, "--text", "said", "--label", "rude,kind")
    curate("-w", tmp_path / "first", "export", tmp_path / "out", "--format", layout)
    curate(*new, tmp_path / "out")
    exported = tc.read_dataset(tmp_path / "out").rows[["published_id", "text", "rude", "kind", "split"]]
    assert stored("published_id", "text", "rude", "kind", "published_split") == sorted(
        map(tuple, exported.to_numpy())
    )


@pytest.mark.parametrize("layout", ["huggingface", "csv"])
def test_a_kept_column_slices_the_scores_and_stays_out_of_a_release(curate, new, write, tmp_path, layout):
    columns = {"Target group": ["women", "", "men", "men"], "source": "xy", "note": ["mail a@example.org"]}
    path = write("test.csv", table(id="12345678", text=None, label="ab", **columns))
    curate(*new, path, "--keep", "target group,source", "--keep", "note")
    for name, options in (("out", ("--format", layout)), ("release", ("--release",))):
        curate(*new[:2], "export", tmp_path / name, "--keep-splits", *options)
    exported = tc.read_dataset(tmp_path / "out").rows
    assert set(exported["note"]) == {"mail <email>"} and set(exported["kept_source"]) == {"x", "y"}
    assert "note" not in tc.read_dataset(tmp_path / "release").rows
    answers = exported[["id"]].assign(prediction="a")
    (result,) = tc.evaluate(answers, tmp_path / "out", by=["Target group", "source"], baselines=False)
    assert {
        name: {value: own["accuracy"] for value, own in parts.items()}
        for name, parts in result.slices.items()
    } == {
        "Target group": {"men": 0.5, "women": 1, "unknown": 0},
        "source": {"x": 1, "y": 0},
    }


@pytest.mark.parametrize(
    ("columns", "options", "addresses"),
    [
        ({"Video ID": [f"abcdefghij{n}" for n in range(8)]}, (), 0),
        ({"Video ID": [f"abcdefghij{n}" for n in range(8)]}, ("--site", "YouTube"), 8),
        ({"youtube_id": [f"abcdefghij{n}" for n in range(8)]}, (), 8),
        ({"link": [f"abcdefghi{n}0" for n in range(8)]}, (), 0),
        ({"video_id": [f"abcdefghij{n}" for n in range(8)], "Platform": ["BitChute", "YouTube"]}, (), 4),
        (
            {"video_id": [f"abcdefghij{n}" for n in range(8)], "site": ["BitChute", ""]},
            ("--site", "youtube"),
            4,
        ),
    ],
)
@pytest.mark.parametrize("text", ["title", "text"])  # without a text, the rows are clips
def test_an_id_becomes_an_address_only_where_its_site_is_stated(
    curate, new, stored, write, columns, options, addresses, text
):
    curate(*new, write("a.csv", table(**{text: None}, label="ab", **columns)), *options)
    found = stored("url", "recording")
    assert (sum(url is not None for url, _ in found), len(set(found))) == (addresses, 8)


def test_a_long_class_and_rows_under_their_ids(curate, new, stored, write):
    long = "4.2 a class whose name runs on for well over sixty characters, as a codebook's may"
    keyed = {str(n): {"text": text, "label": long if n else "none"} for n, text in enumerate(TEXTS[:2])}
    curate(*new, write("a.json", json.dumps(keyed, indent=1)))
    assert stored("published_id", "label") == [("0", "none"), ("1", long)]


def test_a_folders_json_files_are_read_if_they_name_a_split(curate, new, stored, write):
    write("train.json", json.dumps([{"text": "one", "label": 0}, {"text": "two", "label": 1}]))
    done = curate(*new, write("dataset_info.json", "{}").parent)
    assert (
        len(stored("text")) == 2
        and "Not read, since their names have no split: dataset_info.json" in done.stderr
    )


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    st.dictionaries(
        st.sampled_from(["score", "likes_count", "a1", "a2", "majority", "votes", "notes"]),
        st.lists(st.sampled_from(["0", "1", "3", "0.5", "a", "b", "1;0;1", ""]), min_size=1, max_size=4),
    ),
    st.randoms(),
)
def test_other_columns_and_their_order_change_nothing(make_workspace, write, others, random):
    columns = list(({"text": None, "label": ["toxic", "non-toxic"]} | others).items())
    random.shuffle(columns)
    workspace = make_workspace("detoxy")
    (outcome,) = tc.import_(workspace, "table", write("a.csv", table(**dict(columns))))
    assert {heading for heading, role in outcome.columns.items() if role == "ignored"} == set(others)
    assert rows(workspace, "text", "toxicity", "_votes") == sorted(
        (text, "non-toxic" if n % 2 else "toxic", "{}") for n, text in enumerate(TEXTS)
    )


@pytest.mark.parametrize("named", [{"labels": "a"}, {"votes": "a,b"}])
def test_a_value_that_is_named_missing_later_is_taken_back(write, tmp_path, named):
    path, folder = write("a.csv", table(text=None, a=["0", "1", "-1"], b=["0", "1", "-1"])), tmp_path / "new"
    outcomes = [tc.import_(folder, "table", path, **named, missing=missing)[0] for missing in ((), -1, [-1])]
    assert [outcome.status for outcome in outcomes] == ["done", "done", "skipped"]
    with tc.Workspace(folder) as workspace:
        task = workspace.recipe.task_names[0]
        assert sorted(label[task] for label in tc.list_labels(workspace)) == list("000111")
        assert "labels" in named or tc.annotate.agreement(workspace)[0].items == 6


def test_an_empty_cell_takes_no_label_back_and_a_missing_one_only_its_own(curate, new, write, stored):
    curate(*new, write("a.csv", table(text=None, rude="ab", kind="xy")), "--label", "rude,kind")
    curate(*new, write("b.csv", table(text=None, rude=["", "b"], kind="xy")), "--missing", "kind:x")
    assert sorted(set(stored("rude", "kind")), key=str) == [("a", None), ("b", "y")]


def test_another_column_overwrites_the_only_task_only_by_name(curate, new, write, stored):
    path = write("a.csv", table(text=None, rude="ab", kind="aaab"))
    curate(*new, path, "--label", "rude")
    assert "--label rude=kind" in curate(*new, path, "--label", "kind", ok=False).stdout
    assert stored("rude").count(("a",)) == 4
    curate(*new, path, "--label", "rude=kind")
    assert stored("rude").count(("a",)) == 6


def test_a_file_is_not_stored_twice_under_other_roles(curate, new, write, stored):
    path = write("a.csv", table(comment=["unsure", "checked"], tweet=None, label="ab"))
    curate(*new, path, "--text", "comment")
    assert "a new folder" in curate(*new, path, "--text", "tweet", ok=False).stdout
    assert len(stored("text")) == 8


def test_a_first_row_of_data_is_not_offered_as_the_header(curate, new, write):
    said = curate(*new, write("a.csv", table(text=None, label="ab").partition("\n")[2]), ok=False).stderr
    assert "It seems to have no header" in said and "--text" not in said


def test_an_annotator_is_not_offered_as_a_task(curate, new, write):
    asked = curate(*new, write("a.csv", table(text=None, annotator="pq", tone="aab")), ok=False)
    assert asked.suggestion[-2:] == ["--label", "tone"]


def test_grades_that_differ_by_a_sign_are_classes_of_their_own(curate, new, write):
    (row,) = curate(*new, write("a.csv", table(text=None, label=["A+", "A", "A-"])), "--json").rows
    assert row["classes"] == {"label": {"A": 3, "A+": 3, "A-": 2}}


def test_lists_of_votes_are_not_called_several_labels(curate, new, write):
    path = write("a.csv", table(text=None, label=['"[0, 0, 1]"', '"[1, 1, 1]"']))
    assert "Name it with --votes" in curate(*new, path, ok=False).stderr
