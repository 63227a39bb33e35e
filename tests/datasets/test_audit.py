import io
import random

import pandas as pd
import pytest

import toxcurate as tc
from tests.datasets.synthetic import add_videos, sentence
from toxcurate.datasets.splitting import split_workspace
from toxcurate.errors import CurateError

FILES = {
    "train": """video_id,text,label
a,what a wonderful song this is,good
a,thanks,good
b,nobody asked for your opinion,bad
b,,bad
c,see you all tomorrow morning,good
c,this one is only in train,odd
""",
    "dev": """video_id,text,label
d,only here and in the test set,good
e,thanks,Good
""",
    "test": """video_id,text,label
f,  nobody asked for your opinion ,bad
g,What a wonderful song this is!!,good
b,something else entirely,bad
h,only here and in the test set,bad
i,,new
""",
}
COUNTS = ("split", "rows", "exact_duplicates", "near_duplicates", "shared_groups")


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / f"my_{name}.csv").write_text(text, encoding="utf-8")
    (tmp_path / "README.txt").write_text("Not a split.", encoding="utf-8")
    return tmp_path


def counts(result):
    return [tuple(row[key] for key in COUNTS) for row in result.rows]


def test_a_folder_of_anyones_files(curate, folder):
    result = curate("audit", folder, "--json", ok=False)
    assert counts(result) == [("validation", 2, 1, 0, 0), ("test", 5, 2, 1, 1)]
    assert result.rows[1]["exact_duplicates_of_train"] == 1
    assert result.rows[1]["tasks"] == {
        "label": {
            "majority_accuracy": 0.2,
            "lookup_accuracy": 0.6,
            "conflicting_labels": 1,
            "missing_classes": ["odd"],
            "unseen_classes": ["new"],
        }
    }
    shown = curate("audit", folder, ok=False)
    assert "60.0%" in shown.stdout and "validation, test. Compared by: text, video_id." in shown.stderr


@pytest.mark.parametrize("suffix", [".tsv", ".jsonl", ".parquet"])
def test_other_formats_and_headings_give_the_same(curate, tmp_path, suffix):
    for name, text in FILES.items():
        frame = pd.read_csv(io.StringIO(text)).set_axis(["show", "said", "verdict"], axis=1).assign(text="x")
        path = tmp_path / f"{name}{suffix}"
        if suffix == ".tsv":
            frame.to_csv(path, sep="\t", index=False)
        elif suffix == ".jsonl":
            frame.to_json(path, orient="records", lines=True)
        else:
            frame.to_parquet(path)
    options = ("--text", "said", "--group", "show", "--label", "verdict", "--json")
    result = curate("audit", tmp_path, *options, ok=False)
    assert counts(result) == [("validation", 2, 1, 0, 0), ("test", 5, 2, 1, 1)]
    assert result.rows[1]["tasks"]["verdict"]["lookup_accuracy"] == 0.6
    assert "has no column 'spoken'" in curate("audit", tmp_path, "--text", "spoken", ok=False).stderr


def test_one_table_with_a_split_column(curate, tmp_path):
    path = tmp_path / "all.csv"
    path.write_text("text,split\nfirst text,Train\nanother one,val\nand a third,TEST\n", encoding="utf-8")
    assert counts(curate("audit", path, "--json")) == [("validation", 1, 0, 0, 0), ("test", 1, 0, 0, 0)]


def test_lists_of_clips(curate, tmp_path):
    train, test = tmp_path / "first.txt", tmp_path / "second.txt"
    train.write_text("benign/aaaaaaaaaa_a_0/2\nbenign/b_1/2\nmalicious/c_0/1\n", encoding="utf-8")
    test.write_text("malicious/c_7/1\nbenign/aaaaaaaaaa_a_3/2\nmalicious/d_1/1\n", encoding="utf-8")
    result = curate("audit", "--train", train, "--test", test, "--json", ok=False)
    assert counts(result) == [("test", 3, 0, 0, 2)]
    assert result.rows[0]["tasks"]["video_class"]["lookup_accuracy"] == pytest.approx(2 / 3)


def test_the_workspaces_own_splits(curate, workspace):
    add_videos(workspace, 30, also=["thank you"])
    assert "no splits to audit" in curate(workspace, "audit", ok=False).stderr
    frame = split_workspace(workspace).frame
    test = curate(workspace, "audit", "--json").rows[1]
    assert (test["exact_duplicates"], test["rows"]) == (0, (frame["split"] == "test").sum())
    assert test["stock_phrases"] == frame[frame["split"] == "test"]["source"].nunique()


def test_what_cannot_be_audited_is_refused(curate, folder):
    (folder / "numbers.csv").write_text("a,b\n1,2\n", encoding="utf-8")
    (folder / "texts.csv").write_text("text\nhello\n", encoding="utf-8")
    (folder / "videos.csv").write_text("video_id\na\n", encoding="utf-8")
    for arguments, message in [
        ([folder / "absent"], "There is no dataset"),
        ([folder / "texts.csv"], "no split in its name"),
        (["--train", folder / "my_train.csv"], "found only train"),
        (
            ["--train", folder / "my_train.csv", "--test", folder / "numbers.csv"],
            "No column is known to hold the text",
        ),
        (
            ["--train", folder / "texts.csv", "--test", folder / "videos.csv"],
            "no text or group column in common",
        ),
    ]:
        assert message in curate("audit", *arguments, ok=False).stderr


@pytest.mark.parametrize(
    ("train", "test", "expected"),
    [
        ("mmob/train_list_multimodal.txt", "mmob/test_list_multimodal.txt", (227, 0, 207)),
        ("detoxy_b/train.csv", "detoxy_b/test.csv", (2550, 912, 432)),
        ("*/kannada_sentiment_train.tsv", "*/kannada_sentiment_test_with_labels.tsv", (768, 41, 0)),
        ("*/malayalam_sentiment_train.tsv", "*/malayalam_sentiment_test_with_labels.tsv", (1962, 152, 0)),
        ("*/tam_3_train.tsv", "*/tam_3_dev.tsv", (666, 293, 0)),
    ],
)
def test_the_published_leaks(shared_data, train, test, expected):
    files = {"train": list(shared_data.glob(train)), "test": list(shared_data.glob(test))}
    with tc.text_encoding("cp1252"):  # DeToxy-B is not UTF-8
        (split,) = tc.audit_files(files).splits
    assert (split.rows, split.exact_duplicates, split.shared_groups) == expected
    if task := split.tasks.get("video_class"):
        assert (round(task.lookup_accuracy, 3), round(task.majority_accuracy, 3)) == (0.859, 0.722)


@pytest.mark.parametrize("layout", ["huggingface", "csv", "paper"])
def test_our_exports_pass_and_kept_leaks_do_not(curate, make_workspace, tmp_path, layout):
    workspace = make_workspace("dravidian-sentiment")
    for split, step in (("train", 1), ("test", 10)):
        lines = [f"{sentence(random.Random(seed))}\tPositive\n" for seed in range(0, 60, step)]
        (tmp_path / f"{split}.tsv").write_text("".join(["text\tcategory\n", *lines]), encoding="utf-8")
    curate(workspace, "import", "dravidian-sentiment", tmp_path)
    curate(workspace, "export", tmp_path / "fresh", "--format", layout)
    curate(workspace, "export", tmp_path / "kept", "--format", layout, "--keep-splits")
    assert [row[2:] for row in counts(curate("audit", tmp_path / "fresh", "--json"))] == [(0, 0, 0)] * 2
    assert counts(curate("audit", tmp_path / "kept", "--json", ok=False)) == [("test", 6, 6, 0, 0)]
    assert counts(curate(workspace, "audit", "--published", "--json", ok=False)) == [("test", 6, 6, 0, 0)]


@pytest.mark.parametrize(
    ("heading", "in_train", "in_test", "test_file", "shared"),
    [
        ("url", "https://youtu.be/abcdefghijk", "www.youtube.com/watch?v=abcdefghijk&t=9", "test.csv", 1),
        ("url", "https://youtu.be/abcdefghijk", "https://youtu.be/abcdefghijK", "test.csv", 0),
        ("File Name", "calls/1.wav", "./calls/1.wav", "test.csv", 1),
        ("file_name", "1.wav", "1.wav", "test/metadata.csv", 0),
    ],
)
def test_a_recording_under_another_spelling(curate, tmp_path, heading, in_train, in_test, test_file, shared):
    (tmp_path / "test").mkdir()
    (tmp_path / "train.csv").write_text(f"{heading},label\n{in_train},a\n", encoding="utf-8")
    (tmp_path / test_file).write_text(f"{heading},label\n{in_test},a\n", encoding="utf-8")
    result = curate("audit", tmp_path, "--json", ok=not shared)
    assert counts(result) == [("test", 1, 0, 0, shared)]
    assert f"Compared by: {heading}." in result.stderr


@pytest.fixture
def comments(curate, make_workspace, tmp_path):
    """Imported comments of unknown videos, by one author. One of the test rows is also in train."""
    workspace, rng = make_workspace("dravidian-sentiment"), random.Random(0)
    lines = [f"{sentence(rng)},positive,Asha\n" for _ in range(20)]
    for name, part in (("train", lines[:15]), ("test", lines[14:])):
        (tmp_path / f"{name}.csv").write_text("".join(["text,label,author\n", *part]), encoding="utf-8")
        curate(workspace, "import", "dravidian-sentiment", tmp_path / f"{name}.csv")
    return workspace


def test_the_files_of_an_export_of_comments_share_no_group(curate, comments, tmp_path):
    curate(comments, "export", tmp_path / "out", "--format", "jsonl")
    result = curate("audit", tmp_path / "out" / "data", "--json")
    assert [row["shared_groups"] for row in result.rows] == [0, 0]


def test_an_export_by_another_group(curate, comments, tmp_path):
    curate(comments, "export", tmp_path / "out")
    result = curate("audit", tmp_path / "out", "--group", "speaker", "--json", ok=False)
    assert [row["shared_groups"] for row in result.rows] == [row["rows"] for row in result.rows]
    assert (
        "no groups by 'channel'" in curate("audit", tmp_path / "out", "--group", "channel", ok=False).stderr
    )
    assert "Leave out --text" in curate("audit", tmp_path / "out", "--text", "roman", ok=False).stderr


def test_the_workspace_shows_the_splits_of_the_latest_export(curate, comments, tmp_path, monkeypatch):
    def listed():
        return {row["item"]: row["split"] for row in curate(comments, "list", "labels", "--json").rows}

    published = listed()
    curate(comments, "export", tmp_path / "out")
    ours = listed()
    assert ours == tc.read_dataset(tmp_path / "out").rows.set_index("id")["split"].to_dict() != published
    curate(comments, "export", tmp_path / "out", "--keep-splits")
    assert listed() == published
    assert counts(curate(comments, "audit", "--json", ok=False)) == [("test", 6, 1, 0, 0)]
    curate(comments, "export", tmp_path / "out")
    assert listed() == ours

    def refuse(*_):
        raise CurateError("The disk is full.")

    monkeypatch.setattr("toxcurate.datasets.exporting.writing.write_checksums", refuse)
    for options in (["--keep-splits"], ["--seed", "1"]):
        curate(comments, "export", tmp_path / "out", *options, ok=False)
        assert listed() == ours


def test_the_matching_rows_can_be_listed(curate, folder):
    listed = curate("audit", folder, "--matches", "--json", ok=False).rows
    found = [(m["row"].rpartition("my_")[2], m["by"], m["earlier_row"].rpartition("my_")[2]) for m in listed]
    assert found == [
        ("dev.csv, line 3", "exact", "train.csv, line 3"),
        ("test.csv, line 2", "exact", "train.csv, line 4"),
        ("test.csv, line 3", "near", "train.csv, line 2"),
        ("test.csv, line 4", "group", "train.csv, line 4"),
        ("test.csv, line 5", "exact", "dev.csv, line 2"),
    ]
    assert [(m["value"], m["earlier_value"]) for m in listed[2:4]] == [
        ("What a wonderful song this is!!", "what a wonderful song this is"),
        ("b", "b"),
    ]


def test_what_was_not_read_is_named(curate, tmp_path):
    for name, text in (("x_train", "one"), ("x_test", "two"), ("x_trial", "one")):
        (tmp_path / f"{name}.json").write_text(f'[{{"text": "{text}", "source": "v1"}}]')
    (tmp_path / "more.zip").touch()
    said = curate("audit", tmp_path).stderr
    assert "No leak found in the files that were read. Compared by: text." in said
    assert "Columns not read: source." in said and "not checked: more.zip, x_trial.json." in said
    assert curate("audit", tmp_path, "--group", "source", "--json", ok=False).rows[0]["shared_groups"] == 1


def test_two_columns_that_could_be_the_text_are_asked_about(curate, tmp_path):
    (tmp_path / "a.csv").write_text(
        "comment,tweet,split\nchecked,a fine day,train\nchecked,you old fool,test\n"
    )
    asked = curate("audit", tmp_path / "a.csv", ok=False)
    assert "No leak found. Compared by: tweet." in curate(*asked.suggestion).stderr


@pytest.mark.parametrize(
    ("cell", "leaks"),
    [*((cell, 0) for cell in ("/", "-", "...", "N/A", "[deleted]", "None")), ("😂", 1), ("no", 1)],
)
def test_a_placeholder_is_no_leak(tmp_path, cell, leaks):
    (tmp_path / "a.csv").write_text(
        f"text,file,split\n{cell},{cell},train\n{cell},{cell},test\n", encoding="utf-8"
    )
    (split,) = tc.audit(tmp_path / "a.csv").splits
    assert (split.exact_duplicates, split.near_duplicates, split.shared_groups) == (leaks, 0, leaks)


@pytest.mark.parametrize("missing", ["", "NA", "null"])
def test_a_missing_label_is_no_class(tmp_path, missing):
    rows = ["go away you fool,bad,train", "a lovely song,good,train", f"go away you fool,{missing},test"]
    (tmp_path / "all.csv").write_text("\n".join(["text,label,split", *rows, "so kind,good,test"]))
    task = tc.audit(tmp_path / "all.csv").splits[0].tasks["label"]
    assert (task.conflicting_labels, task.unseen_classes) == (0, [])


def test_splits_may_head_their_texts_differently(tmp_path):
    (tmp_path / "train.csv").write_text("text,label\ngo away you old fool,1\n")
    (tmp_path / "test.csv").write_text("Texto,label\ngo away you old fool,1\n")
    assert tc.audit(tmp_path, tc.Columns(text="texto")).splits[0].exact_duplicates == 1
    with pytest.raises(CurateError, match="no column 'txt'"):
        tc.audit(tmp_path, tc.Columns(text="txt"))


def posts(tmp_path, shared, count):
    """A workspace of 100 posts. `count` of them have the text `shared`, and a platform of their own."""
    rng = random.Random(0)
    lines = [f"{sentence(rng) if n >= count else shared},{n % 2},{'ab'[n < count]},-\n" for n in range(100)]
    (tmp_path / "posts.csv").write_text("".join(["text,label,platform,video_id\n", *lines]), encoding="utf-8")
    tc.import_(tmp_path / "posts", "table", tmp_path / "posts.csv", keep="platform")
    return tmp_path / "posts"


def test_a_placeholder_ties_no_rows_into_one_split(tmp_path):
    tc.export(posts(tmp_path, "/", 30), tmp_path / "out")
    rows = tc.read_dataset(tmp_path / "out").rows
    assert rows["split"][rows["platform"] == "b"].value_counts().to_dict() == {
        "train": 24,
        "validation": 3,
        "test": 3,
    }


def test_a_group_that_swallows_a_split_is_described_to_the_curator_alone(curate, tmp_path):
    said = curate(
        "-w", posts(tmp_path, "like and subscribe", 95), "export", tmp_path / "out", "--release"
    ).stdout
    assert "One group has 95 items, in train: i" in said
    assert "joined by the text 'like and subscribe', or one near it (95 items)" in said
    assert not any(b"subscribe" in file.read_bytes() for file in (tmp_path / "out").rglob("*.*"))


@pytest.mark.parametrize(("leaking", "is_bold"), [(1, False), (10, True)])
def test_the_cards_warning_is_in_proportion(curate, tmp_path, leaking, is_bold):
    for name, seeds in (("train", range(100)), ("test", range(100 - leaking, 200 - leaking))):
        lines = [f"{sentence(random.Random(seed))},{seed % 2}\n" for seed in seeds]
        (tmp_path / f"{name}.csv").write_text("".join(["text,label\n", *lines]), encoding="utf-8")
    curate("-w", tmp_path / "posts", "import", tmp_path / "train.csv", tmp_path / "test.csv")
    said = curate("-w", tmp_path / "posts", "export", tmp_path / "out", "--keep-splits").stdout
    card = (tmp_path / "out" / "README.md").read_text(encoding="utf-8")
    assert all(f"{leaking} of the 100 rows of test" in text for text in (said, card))
    assert ("**" in card) == is_bold
