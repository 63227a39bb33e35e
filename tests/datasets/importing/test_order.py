"""Import, scrape and transcribe end in the same workspace, in whatever order they come."""

import pytest

import toxcurate as tc
from tests.command import configure
from tests.media import make_audio, make_video
from tests.web import serve_site
from tests.youtube import canned_youtube
from toxcurate.curate.media.probe import probe
from toxcurate.workspace.queries.items import get_items

SUBTITLES = (
    "1\n00:00:00,100 --> 00:00:01,400\nFirst of {0}.\n\n2\n00:00:02,500 --> 00:00:03,800\nSecond of {0}.\n"
)
TABLE = """file,recording,start,end,text,label,split
a/1.wav,,,,,toxic,train
b/1.wav,,,,,non-toxic,test
long,,0,2,,toxic,train
long,,2,4,as published,non-toxic,train
part.wav,call,20,24,,toxic,test
"""
ORDERS = ["import scrape transcribe", "scrape import transcribe", "scrape transcribe import", "import run"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for seed, name in enumerate(("a/1", "b/1", "long", "part")):
        (folder / name).parent.mkdir(exist_ok=True)
        make_audio(folder / f"{name}.wav", seconds=4, seed=seed)
        (folder / f"{name}.srt").write_text(SUBTITLES.format(name[0]))
    return folder


def run(workspace, order, table, scraped, **settings):
    steps = {
        "import": lambda: tc.import_(workspace, "table", table, **settings),
        "scrape": lambda: tc.scrape(workspace, scraped),
        "run": lambda: [outcome for _, outcome in tc.run(workspace, scraped, subtitles=True)],
        "transcribe": lambda: tc.transcribe(workspace, subtitles=True),
    }
    for step in order.split() * 2:
        assert all(outcome.status != "failed" for outcome in steps[step]())


def contents(workspace):
    query = """SELECT title, start, end, text, classes ->> 'toxicity', split FROM items
        JOIN sources ON sources.id = source LEFT JOIN labels ON labels.item = items.id
        LEFT JOIN splits ON splits.item = items.id AND splits.origin = 'published' ORDER BY 1, 2, 4"""
    return [tuple(row) for row in workspace.db.execute(query)]


@pytest.mark.parametrize("order", ORDERS)
def test_rows_and_their_files(make_workspace, write, corpus, order):
    workspace = make_workspace("detoxy")
    run(workspace, order, write("labels.csv", TABLE), corpus)
    assert contents(workspace) == [
        ("1.wav", 0, 4, "First of a. Second of a.", "toxic", "train"),
        ("1.wav", 0, 4, "First of b. Second of b.", "non-toxic", "test"),
        ("long.wav", 0, 2, "First of l.", "toxic", "train"),
        ("long.wav", 2, 4, "as published", "non-toxic", "train"),
        ("part.wav", 0, 4, "First of p. Second of p.", "toxic", "test"),
    ]
    assert len(list(tc.list_sources(workspace))) == 4


def test_clips_from_a_media_root_give_way_and_a_forgotten_file_stays_out(make_workspace, write, corpus):
    workspace, table = make_workspace("detoxy"), write("labels.csv", "file,label\nlong.wav,toxic\n")
    run(workspace, "import scrape", table, corpus / "long.wav", media_root=corpus)
    (source,) = workspace.db.execute("SELECT id FROM sources").fetchone()
    tc.forget(workspace, source)
    assert not list(workspace.root.rglob("*.wav"))
    assert tc.import_(workspace, "table", table)[0].counts["forgotten"] == 1


@pytest.mark.parametrize("order", ORDERS)
def test_one_table_that_is_both_imported_and_scraped(make_workspace, write, corpus, order):
    workspace = make_workspace("detoxy")
    table = write(
        "test.csv", f"file,start,end,text,label\n{corpus}/long.wav,0,2,one,1\n{corpus}/part.wav,,,,0\n"
    )
    run(workspace, order, table, table)
    assert contents(workspace) == [
        ("long.wav", 0, 2, "one", "toxic", "test"),
        ("part.wav", 0, 4, "First of p. Second of p.", "non-toxic", "test"),
    ]


@pytest.mark.parametrize("order", ["import scrape", "scrape import"])
def test_comments_that_are_both_imported_and_scraped(make_workspace, write, order):
    workspace = make_workspace("dravidian-sentiment")
    table = write("train.csv", "author,text,label\nx,super,positive\ny,super,mixed\nz,@x bad,negative\n")
    run(workspace, order, table, table)
    assert [row[3:] for row in contents(workspace)] == [
        (t, None, "train") for t in ("@user bad", "super", "super")
    ]


@pytest.mark.parametrize("order", ["import scrape", "scrape import"])
def test_a_row_with_an_address_has_the_source_that_is_fetched(make_workspace, write, corpus, order):
    workspace = make_workspace("detoxy")
    with serve_site() as site:
        url = site.add("/long.wav", corpus / "long.wav")
        run(workspace, order, write("a.csv", f"url,start,end,text,label\n{url},0:01,0:03,said,1\n"), url)
    (outcome,) = tc.cut(workspace)
    assert (outcome.subject[:4], outcome.counts) == ("web-", {"items": 1, "clips": 1})


@pytest.mark.parametrize("order", ["import scrape", "scrape import"])
def test_an_id_without_its_site_joins_the_video_that_is_scraped(make_workspace, write, tmp_path, order):
    workspace, table = (
        make_workspace("detoxy"),
        write("a.csv", "video_id,start,end,label\nAbcdefghij0,0,1,1\n"),
    )
    with canned_youtube() as youtube:
        url = youtube.add("Abcdefghij0", make_video(tmp_path / "a.mp4", 2, size=(32, 32)))
        run(workspace, order, table, url)
    assert [item["source"] for item in tc.list_items(workspace)] == ["youtube-Abcdefghij0"]
    assert len(list(tc.list_sources(workspace))) == 1


@pytest.mark.parametrize("order", ["import", "import scrape", "scrape import"])
def test_a_file_is_found_however_its_letters_are_composed(make_workspace, write, tmp_path, order):
    workspace, folder = make_workspace("detoxy"), tmp_path / "corpus"
    folder.mkdir()
    make_audio(folder / "cafe\u0301.wav")
    root = {"media_root": folder} if order == "import" else {}
    run(workspace, order, write("a.csv", "file,label\ncaf\u00e9.wav,1\n"), folder, **root)
    tc.export(workspace, tmp_path / "out")
    assert tc.read_dataset(tmp_path / "out").rows["audio"].notna().tolist() == [True]


def test_a_files_name_does_not_make_it_youtubes_video(make_workspace, write, tmp_path):
    workspace = make_workspace("detoxy")
    file = make_audio(tmp_path / "Abcdefghij0.wav")
    run(workspace, "import scrape", write("a.csv", "file,label\nAbcdefghij0.wav,1\n"), file)
    assert [tuple(row) for row in workspace.db.execute("SELECT url FROM sources")] == [(None,)]


def test_what_was_imported_by_id_outlives_a_new_transcript(make_workspace, write, corpus):
    workspace = make_workspace("detoxy")
    _, whole = tc.scrape(
        workspace, [write("corpus.csv", f"file,start,end\n{corpus}/long.wav,0,2\n"), corpus / "part.wav"]
    )
    tc.transcribe(workspace, [whole.subject], subtitles=True)
    ids = [row[0] for row in workspace.db.execute("SELECT id FROM items ORDER BY text")]
    tc.import_(workspace, "table", write("test.csv", f"id,label\n{ids[0]},toxic\n{ids[1]},\n"))
    tc.transcribe(configure(workspace, language="en"), subtitles=True)
    assert [item.text for item in get_items(workspace, ids)] == ["First of l.", "First of p.", "Second of p."]
    assert [row[5] for row in contents(workspace)] == ["test", "test", None]
    (refused,) = tc.import_(workspace, "table", write("b.csv", f"id,label\ni{'0' * 16},toxic\n"))
    assert "no one item has the id" in refused.detail


def test_rows_of_whole_videos_are_fetched_released_and_rehydrated(curate, write, tmp_path):
    table = write("train.tsv", "Video_ID\tid\tlabel\nAbcdefghij0\t1\tHateful\n-bcdefghi_0\t2\tNormal\n")
    curate("-w", tmp_path / "ours", "import", table, "--site", "youtube")
    with canned_youtube() as youtube:
        for seed, video in enumerate(("Abcdefghij0", "-bcdefghi_0")):
            youtube.add(video, make_video(tmp_path / f"{seed}.mp4", 1 + seed, size=(32, 32)))
        curate("-w", tmp_path / "ours", "scrape", "--from-file", table, "--pause", "0")
        curate("-w", tmp_path / "ours", "export", tmp_path / "release", "--release")
        tc.rehydrate(tmp_path / "theirs", tmp_path / "release", transcribe=False, pause=0)
    for name in ("ours", "theirs"):
        curate("-w", tmp_path / name, "export", tmp_path / f"{name}-out")
        rows = tc.read_dataset(tmp_path / f"{name}-out").rows.sort_values("published_id")
        assert rows["source"].tolist() == ["youtube-Abcdefghij0", "youtube--bcdefghi_0"]
        assert [round(probe(clip).duration) for clip in rows["video"]] == [1, 2]
