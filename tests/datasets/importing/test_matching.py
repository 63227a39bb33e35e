"""Labels that are imported for what the workspace holds already."""

import json

import pytest

import toxcurate as tc
from tests.command import configure
from tests.datasets.annotated import answer
from tests.media import make_audio, make_video
from toxcurate.curate.scraping import scrape
from toxcurate.datasets.rows import labelled_rows
from toxcurate.schemas.records import Item, Source
from toxcurate.workspace.queries.items import add_items
from toxcurate.workspace.queries.sources import save_sources

COMMENTS = "author,text\nOne Person,super\ntwo,super\nthree,@One Person bad film\nfour,so so\n"


def imported(workspace, path):
    (outcome,) = tc.import_(workspace, workspace.recipe.name, [path])
    assert outcome.status != "failed", outcome.detail
    return outcome.counts["added"], outcome.counts.get("matched", 0)


def labels(workspace, *columns):
    frame = labelled_rows(workspace, masked=False).frame
    return sorted(frame[[*columns, workspace.recipe.task_names[0]]].itertuples(index=False, name=None))


def count(workspace, table):
    return workspace.db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


@pytest.fixture
def comments(make_workspace, write):
    workspace = make_workspace("dravidian-sentiment")
    scrape(workspace, [write("comments.csv", COMMENTS)])
    return workspace


def test_scraped_comments_take_their_labels_once(comments, write):
    table = "author,text,label\ntwo,super,negative\nOne Person,super,positive\n"
    table += "three,@One Person bad film,negative\n"
    assert imported(comments, write("train.csv", table)) == (0, 3)
    assert (comments.pseudonym("two"), "super", "negative") in labels(comments, "speaker", "text")
    mended = table.replace("film,negative", "film,mixed") + "four,so so,mixed\nfive,new,positive\n"
    assert imported(comments, write("train.csv", mended)) == (1, 4)
    assert imported(comments, write("train.csv", mended)) == (0, 4)
    assert ("@user bad film", "train", "mixed") in labels(comments, "text", "published_split")
    assert count(comments, "items") == count(comments, "labels") == 5


def test_a_repeated_text_gives_each_split_a_comment_of_its_own(comments, write):
    files = [
        write("train.csv", "text,label\nsuper,positive\n"),
        write("test.csv", "text,label\nsuper,mixed\n"),
    ]
    assert [imported(comments, path) for path in files * 2] == [(0, 1)] * 4
    assert labels(comments, "published_split") == [("test", "mixed"), ("train", "positive")]


def test_another_dataset_that_shares_a_text_stays_apart(comments, write):
    other = write("train.csv", "text,label\nsuper,positive\nfine,positive\nawful,negative\n")
    assert imported(comments, other) == (3, 0)


def test_a_comment_is_matched_within_its_video(make_workspace, write):
    workspace = make_workspace("dravidian-sentiment")
    scrape(workspace, [write("a.csv", "video,text\nAbcdefghij0,super\nBbcdefghij0,super\n")], site="youtube")
    table = "video_id,text,label\nBbcdefghij0,super,positive\nCbcdefghij0,super,negative\n"
    assert imported(workspace, write("b.csv", table)) == (1, 1)
    assert labels(workspace, "video_id") == [("Bbcdefghij0", "positive"), ("Cbcdefghij0", "negative")]


def test_rows_that_name_items_by_id(curate, comments, write):
    item = curate(comments, "list", "items", "--json").rows[1]["id"]
    assert imported(comments, write("a.csv", f"id,text,label\n{item},retyped,positive\n")) == (0, 1)
    twice = write("b.csv", f"item,text,label\n{item},super,mixed\n{item},super,negative\n")
    assert (
        "line 3: an earlier row" in curate(comments, "import", "dravidian-sentiment", twice, ok=False).stdout
    )
    assert labels(comments, "id", "text") == [(item, "super", "positive")]


def test_an_item_that_went_to_annotators_is_theirs_to_label(curate, comments, write):
    item = curate(comments, "list", "items", "--json").rows[3]["id"]
    answer(comments, item, [{"sentiment": "negative"}])
    table = write("a.csv", "text,label\nso so,positive\n")
    (row,) = curate(comments, "import", "dravidian-sentiment", table, "--json").rows
    assert (row["added"], row["left_to_annotators"], count(comments, "labels")) == (0, 1, 0)


def test_a_scraped_corpus_is_matched_by_file_and_times(make_workspace, write, tmp_path):
    workspace = make_workspace("detoxy")
    for seed, name in enumerate(("a/1.wav", "b/1.wav", "long.wav", "2.wav")):
        make_audio(tmp_path / "files" / name, seed=seed)  # beside the table
    corpus = (
        "file,text,start,end\na/1.wav,one,,\nb/1.wav,uno,,\nlong.wav,x,0,1\nlong.wav,y,1,2.2\n2.wav,two,,\n"
    )
    scrape(workspace, [write("corpus.csv", corpus)])
    table = (
        "file,text,start,end,label\n1.wav,uno,,,1\nlong,Y,1,2.2,0\nlong,z,0,1.5,1\n2.wav,other words,,,1\n"
    )
    assert imported(workspace, write("labels.csv", table)) == (2, 2)
    assert labels(workspace, "text", "flags")[1:3] == [("uno", "[]", "toxic"), ("y", "[]", "non-toxic")]


def test_cut_windows_are_matched_by_video_and_start(curate, make_workspace, write, tmp_path):
    workspace = configure(make_workspace("mmob"), cut={"window_seconds": 1})
    scrape(workspace, [make_video(tmp_path / "Song [Abcdefghij0].mp4", 2, size=(32, 32))])
    curate(workspace, "cut")
    save_sources(workspace, [Source("youtube--bcdefghi_0")])
    add_items(workspace, [Item("iwindow", "youtube--bcdefghi_0", "cut", 3, 4)])
    table = "videoID,startingTimeStamp,endingTimeStamp,videoClass,audioClass\n"
    assert imported(workspace, write("mob.csv", table + "Abcdefghij0,1,2,0,0\n-bcdefghi_0,3,4,1,1\n")) == (
        0,
        2,
    )
    assert imported(workspace, write("test_list.txt", "malicious/_bcdefghi_0_3/1\n")) == (0, 1)
    assert labels(workspace, "start") == [(1, "benign"), (3, "malicious")]
    assert (count(workspace, "items"), count(workspace, "sources")) == (3, 2)


def test_label_studios_answers_go_to_the_scraped_comment(comments, write):
    result = [{"from_name": "sentiment", "value": {"choices": ["mixed"]}}]
    annotation = {"completed_by": 1, "result": result, "updated_at": "2026-01-01T10:00:00Z"}
    path = write("export.json", json.dumps([{"data": {"text": "so so"}, "annotations": [annotation]}]))
    assert [imported(comments, path)[0] for _ in range(2)] == [0, 0]
    assert labels(comments, "text") == [("so so", "mixed")]
    assert (count(comments, "items"), count(comments, "judgments")) == (4, 1)
