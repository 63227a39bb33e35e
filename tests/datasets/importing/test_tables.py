import json
from pathlib import Path

import pandas as pd
import pytest

import toxcurate as tc
from tests.command import configure
from tests.datasets.importing.tables import DETOXY, MOB, rows
from toxcurate.datasets.layouts.rendering import render_layout
from toxcurate.datasets.rows import labelled_rows
from toxcurate.datasets.splitting import split_workspace
from toxcurate.tables.own_exports import KIND


def test_spilled_text_blank_rows_and_other_spellings(curate, make_workspace, write):
    workspace = make_workspace("dravidian-homophobia")
    train = write(
        "eng-tam_3_train.tsv", "category\ttext  \t\t\nHomophobic\tone\t two\t\n\t  \nTransphobic\t\tthree\t\n"
    )
    test = write("Homo_tam_test_with_labels.tsv", 'id\tText\tlabels\nT1\t"four\tNon- anti LGBT content\n')
    result = curate(workspace, "import", "dravidian-homophobia", train, test, "--json")
    assert [(row["rows"], row["added"]) for row in result.rows] == [(2, 2), (1, 1)]
    assert rows(workspace, "text", "homophobia", "published_split", "corpus") == [
        ('"four', "non-anti-LGBT+", "test", "ta"),
        ("one two", "homophobic", "train", "ta-en"),
        ("three", "transphobic", "train", "ta-en"),
    ]


def test_repeats_stay_apart_and_a_second_import_adds_nothing(make_workspace, write):
    workspace = make_workspace("dravidian-sentiment")
    table = "text,category\nsuper,Positive\nsuper,Positive\nbad,Negative\nso so,mixed\n"

    def added(name, text):
        (outcome,) = tc.import_(workspace, "dravidian-sentiment", [write(name, text)])
        return outcome.status, outcome.counts["added"]

    assert added("a/train.csv", table) == ("done", 4)
    assert added("a/train.csv", table) == ("skipped", 0)
    assert added(
        "copy of train.tsv", "label;text\nMixed feelings;so so\nNEGATIVE;bad\n" + "positive;super\n" * 2
    ) == ("skipped", 0)
    assert added("a/train.csv", table.replace("mixed", "neutral") + "new,Positive\n") == ("done", 1)
    assert added("a/test.csv", table) == ("done", 4)
    assert added("kannada_train.csv", table) == ("done", 4)
    assert added("b/train.csv", "text,category\nsuper,Positive\nother,Positive\nrows,Positive\n") == (
        "done",
        3,
    )
    assert rows(workspace, "text", "sentiment", "published_split").count(("so so", "unknown", "train")) == 1


def test_unknown_labels_are_reported_and_can_be_mapped(curate, make_workspace, write):
    workspace = make_workspace("detoxy")
    path = write("emotions.csv", "file,emotion\na.wav,Angry\nb.wav,happy\nc.wav,sad\nd.wav,sad\ne.wav,\n")
    good = write("valid.csv", "file,label\nf.wav,1.0\n")
    failed, done = curate(workspace, "import", "detoxy", path, good, "--json", ok=False).rows
    assert "'sad' (2 rows, first on line 4)" in failed["detail"] and "'Angry'" in failed["detail"]
    assert (done["status"], rows(workspace, "name", "toxicity")) == ("done", [("f.wav", "toxic")])
    assert "Cannot map" in curate(workspace, "import", "detoxy", path, "--map", "sad=blue", ok=False).stderr
    assert "--missing" in curate(workspace, "import", "detoxy", path, "--map", "sad=skip", ok=False).stderr
    configure(workspace, layout={"label_map": {"angry": "toxic", "toxicity:happy": "non-toxic"}})
    (row,) = curate(workspace, "import", "detoxy", path, "--missing", "sad", "--json").rows
    assert (row["rows"], row["added"], row["unlabelled"]) == (5, 5, 3)
    assert rows(workspace, "name", "toxicity")[:2] == [("a.wav", "toxic"), ("b.wav", "non-toxic")]


@pytest.mark.parametrize("lists_first", [False, True])
def test_lists_point_into_the_table_in_either_order(make_workspace, write, lists_first):
    workspace = make_workspace("mmob")
    lists = [
        write("train_list.txt", "malicious/_bcdefghi_0_0/1\n"),
        write("test_list.txt", "benign/Abcdefghij0_1/2\r\n"),
    ]
    paths = [*lists, write("mob.csv", MOB)] if lists_first else [write("mob.csv", MOB), *lists]
    assert {outcome.status for outcome in tc.import_(workspace, "mmob", paths)} == {"done"}
    assert rows(workspace, "video_id", "start", "video_class", "loud", "published_split") == [
        ("-bcdefghi_0", 0, "malicious", "yes", "train"),
        ("-bcdefghi_0", 30, "benign", "not-sure", None),
        ("Abcdefghij0", 10, "benign", "no", "test"),
    ]
    assert [row[0] for row in workspace.db.execute("SELECT id FROM sources ORDER BY id")] == [
        "youtube--bcdefghi_0",
        "youtube-Abcdefghij0",
    ]
    assert {outcome.status for outcome in tc.import_(workspace, "mmob", paths)} == {"skipped"}
    for line, problem in [
        ("benign/Abcdefghij0_1/2", "before, in test"),
        ("benign/_bcdefghi_0_0/2", "with another class"),
        ("benign/Zbcdefghij0_1/1", "unknown class"),
    ]:
        assert problem in tc.import_(workspace, "mmob", [write("val.txt", line)])[0].detail


def one_hot_table(kinds):
    lines = [
        f'word {index},"{toxicity}","{severity}","{sentiment}",v/{kind}_{index}.mp4,a/{index}.npy'
        for kind, (count, toxicity, severity, sentiment) in enumerate(kinds)
        for index in range(count)
    ]
    return "\n".join(["text,offensive,offensiveness level,sentiment,video_path,audio_path", *lines])


def test_one_hot_order_follows_from_the_papers_counts(workspace, write):
    kinds = [
        (469, [0, 1], [0, 0, 1], [0, 1, 0]),
        (1401, [0, 1], [0, 0, 1], [0, 0, 1]),
        (454, [0, 1], [0, 0, 1], [1, 0, 0]),
        (834, [1, 0], [0, 1, 0], [1, 0, 0]),
        (863, [1.0, 0.0], [1, 0, 0], [1, 0, 0]),
    ]
    tc.import_(workspace, "toxcmm", [write("final.csv", one_hot_table(kinds))])
    assert labelled_rows(workspace).frame.value_counts(["toxicity", "severity", "sentiment"]).to_dict() == {
        ("non-toxic", "0", "positive"): 469,
        ("non-toxic", "0", "neutral"): 1401,
        ("non-toxic", "0", "negative"): 454,
        ("toxic", "1", "negative"): 834,
        ("toxic", "2", "negative"): 863,
    }


def test_one_hot_order_is_asked_for_when_the_counts_do_not_tell(curate, workspace, write):
    path = write("part.csv", one_hot_table([(1, [0, 1], [0, 1, 0], [1, 0, 0])]))
    assert "--order toxicity=" in curate(workspace, "import", "toxcmm", path, ok=False).stdout
    orders = ["--order", "severity=0,1,2", "--order", "sentiment=negative,neutral,positive", "--order"]
    refused = curate(workspace, "import", "toxcmm", path, *orders, "toxicity=toxic,non-toxic", ok=False)
    assert "line 2: the answers break the rule" in refused.stdout
    curate(workspace, "import", "toxcmm", path, *orders, "toxicity=non-toxic,toxic")
    assert rows(workspace, "toxicity", "severity", "sentiment") == [("toxic", "1", "negative")]


def test_comments_keep_their_video_and_lose_their_author(make_workspace, write):
    workspace = make_workspace("dravidian-sentiment")
    table = """id,name,url,comment,label
        Ugx1,Some Name,youtu.be/Abcdefghij0,hi,positive
        Ugx2,b,,@Some Name no,negative"""
    tc.import_(workspace, "dravidian-sentiment", [write("all.csv", table)])
    assert rows(workspace, "text", "recording", "speaker") == [
        ("@user no", None, workspace.pseudonym("b")),
        ("hi", "youtube-Abcdefghij0", workspace.pseudonym("Some Name")),
    ]
    stored = "\n".join(workspace.db.iterdump())
    assert "Some Name" not in stored and "Ugx" not in stored


def test_a_forgotten_video_does_not_come_back(make_workspace, write):
    workspace = make_workspace("mmob")
    workspace.db.execute("INSERT INTO tombstones (source) VALUES ('youtube--bcdefghi_0')")
    paths = [write("mob.csv", MOB), write("train_list.txt", "malicious/_bcdefghi_0_0/1\n")]
    assert [outcome.counts["forgotten"] for outcome in tc.import_(workspace, "mmob", paths)] == [2, 1]
    assert rows(workspace, "video_id") == [("Abcdefghij0",)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("train.csv", "", "is empty"),
        ("train.csv", "text,label\n", "has no rows"),
        ("train.csv", "text\nhello\n", "No column is known to hold the label of toxicity"),
        ("train.csv", "text,label\nyes, no,1\n", "line 2: '1' stands under no heading"),
        ("train.csv", "text,label,start\na,1,soon\n", "line 2: 'soon' is not a time"),
        ("train.csv", 'text,label,start\na,1,"1,230"\n', "may be thousands or a fraction"),
        ("train.csv", "text;label;start;end\na;1;2,5;1.204\n", "may be thousands or a fraction"),
        ("train.csv", "text,label,start,end\na,1,5,2\n", "line 2: the row ends before it starts"),
        ("all.csv", "text,label,split\na,1,holdout\n", "line 2: 'holdout' is not a split"),
        ("train_and_test.csv", "text,label\na,1\n", "speaks of test and train"),
        ("export.json", "[{}]", "is not Label Studio's export"),
        ("export.json", "[" * 100_000, "is not valid JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_whole(make_workspace, write, name, text, message):
    workspace = make_workspace("detoxy")
    (outcome,) = tc.import_(workspace, "label-studio" if "json" in name else "detoxy", [write(name, text)])
    assert (outcome.status, message in outcome.detail) == ("failed", True), outcome.detail
    assert workspace.db.execute("SELECT count(*) FROM sources").fetchone()[0] == 0


def test_a_format_must_fit_the_workspace(curate, workspace, write):
    path = write("mob.csv", MOB)
    assert "--recipe mmob" in curate(workspace, "import", "mmob", path, ok=False).stderr
    assert "There is no format" in curate(workspace, "import", "csv", path, ok=False).stderr


@pytest.mark.parametrize(
    ("recipe", "table", "columns"),
    [
        ("mmob", MOB.replace(",0,1\n", ",0,0\n"), ["video_id", "start", "end"]),
        ("detoxy", DETOXY, ["corpus", "name", "text", "start", "end"]),
        (
            "toxcmm",
            'text,severity,sentiment\nयह बुरा है,2,negative\n"-a, ""b""",0,neutral\n',
            ["text", "roman"],
        ),
        ("dravidian-sentiment", 'text,label\n"a\tb\r\nc",not-Tamil\n"""q",mixed\n\'\'+1,unknown\n', ["text"]),
        ("dravidian-homophobia", "text,label\nதமிழ்,homophobia\ntext,transphobic\n", ["text"]),
        (
            Path(__file__).parents[3] / "docs/examples/sarcasm.toml",
            "text,sarcasm,target\nwow,sarcastic,person\n",
            ["text"],
        ),
    ],
)
def test_each_layout_imports_back_to_the_same_rows(make_workspace, write, recipe, table, columns):
    first, second = make_workspace(recipe), make_workspace(recipe)
    tc.import_(first, first.recipe.name, [write("given/all.csv", table)])
    frame = split_workspace(first).frame
    paths = [write(f"out/{name}", text) for name, text in render_layout(frame, first.recipe)]
    write("out/manifest.json", json.dumps({"kind": KIND}))
    assert {outcome.status for outcome in tc.import_(second, first.recipe.name, [paths[0].parent])} == {
        "done"
    }
    columns = [*columns, "split", *first.recipe.allowed_answers]
    again = split_workspace(second, keep_splits=True).frame
    pd.testing.assert_frame_equal(
        *(f[columns].sort_values(columns, ignore_index=True) for f in (frame, again))
    )


@pytest.mark.parametrize(
    ("recipe", "folder", "counts"),
    [
        ("mmob", "mmob", [1875, 227, 908]),
        ("detoxy", "detoxy_b", [2550, 11824, 807, 2602]),
        ("dravidian-sentiment", "dravidian_sentiment", [691, 768, 6212, 1766, 1962, 15888, 3962, 649]),
        ("dravidian-homophobia", "dravidian_homophobia", [990, 1207, 649, 966, 3861, 792, 3164, 666, 2662]),
    ],
)
def test_the_published_files_come_in_whole_and_split_on_target(
    make_workspace, shared_data, recipe, folder, counts
):
    workspace = make_workspace(recipe)
    outcomes = tc.import_(workspace, recipe, [shared_data / folder])
    assert sorted(outcome.counts["rows"] for outcome in outcomes) == sorted(counts)
    splitting = split_workspace(workspace)
    assert len(splitting.frame) + sum(splitting.left_out.values()) == (
        1875 if recipe == "mmob" else sum(counts)
    )
    assert not [note for note in splitting.notes if "groups" in note]


def test_languages_come_back_from_files_of_their_own(curate, make_workspace, write, tmp_path):
    first, second = make_workspace("dravidian-sentiment"), make_workspace("dravidian-sentiment")
    for name in ("kan_train", "eng-tam_train", "train"):
        path = write(f"{name}.tsv", f"text\tcategory\n{name}\tnot-Kannada\n")
    curate(first, "import", "dravidian-sentiment", path.parent)
    curate(first, "export", tmp_path / "out", "--format", "paper", "--keep-splits")
    curate(second, "import", "dravidian-sentiment", tmp_path / "out")
    assert (tmp_path / "out" / "tamil-english_train.tsv").is_file()
    assert rows(second, "text", "corpus", "language") == [
        ("eng-tam_train", "ta-en", "ta"),
        ("kan_train", "kn", "kn"),
        ("train", None, None),
    ]


def test_an_item_that_the_export_left_out_is_listed_in_no_split(curate, make_workspace, write):
    workspace = make_workspace("mmob")
    curate(workspace, "import", "mmob", write("test.csv", MOB))
    split_workspace(workspace)
    listed = curate(workspace, "list", "labels", "--json").rows
    assert [row["split"] for row in listed if row["video_class"] != row["audio_class"]] == [None]
    assert {row["published_split"] for row in listed} == {"test"}


@pytest.mark.parametrize("first, second", [((), ("--split", "test")), (("--split", "test"), ())])
def test_telling_a_tables_split_later_adds_no_rows(curate, make_workspace, write, first, second):
    workspace, path = make_workspace("dravidian-sentiment"), write("a.csv", "text,label\nnice,positive\n")
    for options in (first, second, first, second):
        curate(workspace, "import", "dravidian-sentiment", path, *options)
    assert rows(workspace, "text", "published_split") == [("nice", "test")]
    curate(workspace, "import", "dravidian-sentiment", path, "--split", "train")
    assert rows(workspace, "published_split") == [("test",), ("train",)]


def test_a_split_column_and_a_name_that_speaks_of_splits(curate, make_workspace, write):
    workspace = make_workspace("dravidian-sentiment")
    table = "text,label,split\nnice,positive,train\nawful,negative,dev\n"
    refused = curate(workspace, "import", "dravidian-sentiment", write("train_full.csv", table), ok=False)
    assert "named as train, but its split column has train and validation" in refused.stdout
    curate(workspace, "import", "dravidian-sentiment", write("train_dev_split.csv", table))
    assert rows(workspace, "text", "published_split") == [("awful", "validation"), ("nice", "train")]


def test_a_video_is_not_titled_after_the_table_that_names_it(curate, make_workspace, write):
    workspace = make_workspace("mmob")
    curate(workspace, "import", "mmob", write("mob.csv", MOB))
    assert [row["title"] for row in curate(workspace, "list", "sources", "--json").rows] == [None, None]


@pytest.mark.parametrize("command", [("import", "dravidian-sentiment"), ("scrape",)])
def test_letters_that_saving_has_destroyed_are_not_taken_in(curate, make_workspace, write, command):
    workspace = make_workspace("dravidian-sentiment")
    texts = ["what?? ?? really", "why???? how????", "fine", "ತುಂಬಾ ಚೆನ್ನಾಗಿದೆ", "super ಹಾಡು ಸರ್", "ಒಳ್ಳೆಯ ಚಿತ್ರ"]
    table = "text,label\n" + "".join(f"{text},positive\n" for text in texts)
    damaged = write("damaged.csv", table.encode("cp1252", "replace").decode())
    (refusal,) = curate(workspace, *command, damaged, "--json", ok=False).rows
    assert "line 5: saving has turned letters into question marks, in 3 rows" in refusal["detail"]
    curate(workspace, *command, write("sound.csv", table))
    assert sorted(row["text"] for row in curate(workspace, "list", "items", "--json").rows) == sorted(texts)
