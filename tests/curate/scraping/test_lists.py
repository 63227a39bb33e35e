import pytest

import toxcurate as tc
from tests.media import make_video
from toxcurate.curate.scraping.lists import read_list
from toxcurate.errors import CurateError
from toxcurate.schemas.addresses import youtube_id
from toxcurate.schemas.recipe_files import load_recipe
from toxcurate.tables import write_table

RECIPE = load_recipe("toxcmm")
IDS = ["jNQXAC9IVRw", "-fx0zhyNQK8", "dQw4w9WgXcQ"]
URLS = [f"https://youtu.be/{IDS[0]}", f"https://www.youtube.com/watch?v={IDS[1]}", f"youtu.be/{IDS[2]}"]


@pytest.fixture
def listed(tmp_path):
    def read(text):
        (tmp_path / "list.txt").write_text(text.format(*URLS, *IDS), encoding="utf-8")
        return read_list(tmp_path / "list.txt", RECIPE, tc.ScrapeOptions(site="youtube"))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "{0} {1}\t{2}",
        "{0},{1},{2}",
        "{0}; {1} | {2};",
        '["{0}", "{1}", "{2}"]',
        "1. {0}\n2) {1}\n(3) {2}",
        "- {0}\n* [x] {1}\n•{2}",
        "1. {3}\n- {4}\n3\t{5}",
        "{3}, {4} {5}",
        "{0} {1} {5}",
        "Me at the zoo - {0}\nCompilations: {1}.\n{2} by @someone, masterpiece of HateSpeechs",
        "[Zoo]({0}), <{1}> and (see {2}).",
        "{0} my iPhone15Pro\n{4} - A title\nA title: {5}",
        "Zoo,{0},2005\n{1},Second\n{5} The third",
        "Video,{0}\nVideo,{1}\nVideo,{2}",
        'title,url,thumbnail\nA,"{0} {1}",https://a.example/1.jpg\nB,{2},https://a.example/2.jpg',
        "url\n{0},{1},{2}",
        "```\n{0}\n{1}\n# {0}\n{2}\n```",
    ],
)
def test_every_video_of_a_list_is_found(listed, text):
    assert list(map(youtube_id, listed(text))) == IDS


@pytest.mark.parametrize(
    "url",
    [
        "https://a.example/clip_(2020)",
        "https://a.example/v/1,2;3.mp4?next=https://b.example/x",
        "https://web.archive.org/web/2020/https://youtu.be/jNQXAC9IVRw",
        "http://[::1]:9/a",
    ],
)
def test_an_address_keeps_its_own_punctuation(listed, url):
    assert listed(f"1. {url} a remark") == [url]


def test_paths_may_be_numbered_or_share_a_line(listed, tmp_path):
    files = [tmp_path / name for name in ("1. intro.mp4", "my talk.mp4", "a.mp4", "b.mp4")]
    for file in files:
        file.touch()
    assert listed("1. intro.mp4\n2. my talk.mp4\na.mp4, b.mp4") == files


def test_what_is_missing_from_a_line_of_several_is_named(listed, tmp_path):
    (tmp_path / "a.mp4").touch()
    found, missing, video, cut_short = listed("a.mp4, gone.mp4\n{3}, {5:.9}")
    assert (found.name, youtube_id(video)) == ("a.mp4", IDS[0])
    assert "'gone.mp4'" in missing.detail and cut_short.subject.endswith("line 2")


def test_ids_that_a_spreadsheet_destroyed_are_named_as_such(listed):
    assert "spreadsheet" in listed("video_id\n#NAME?\n{3}")[0].detail
    assert "spreadsheet" in listed("#NAME?\n{3}")[0].detail
    with pytest.raises(CurateError, match="spreadsheet"):
        listed("video_id\n#NAME?")


@pytest.mark.parametrize("suffix", [".xlsx", ".jsonl", ".parquet"])
def test_a_list_may_be_any_kind_of_table(tmp_path, suffix):
    for heading in ("url", "where"):
        path = tmp_path / f"{heading}{suffix}"
        write_table(path, ["title", heading], [("A film", url) for url in URLS])
        entries = read_list(path, RECIPE, tc.ScrapeOptions())
        assert [youtube_id(entry) for entry in entries if isinstance(entry, str)] == IDS


def test_a_tables_ids_are_fetched_only_once_their_site_is_stated(curate, workspace, youtube, tmp_path):
    youtube.add(IDS[0], make_video(tmp_path / "a.mp4", 1, size=(32, 32)))
    (tmp_path / "ids.csv").write_text(f"title,video_id\nThe zoo,{IDS[0]}\n")
    asked = curate(workspace, "scrape", "--from-file", tmp_path / "ids.csv", "--dry-run", ok=False)
    assert (asked.suggestion[-3:], list(youtube.watched)) == (["--dry-run", "--site", "youtube"], [])
    assert curate(*asked.suggestion, "--json").rows[0]["source"] == f"youtube-{IDS[0]}"


def test_a_rows_own_site_decides(tmp_path):
    (tmp_path / "ids.csv").write_text(f"id,platform\n{IDS[0]},YouTube\n{IDS[2]},BitChute\n")
    address, refusal = read_list(tmp_path / "ids.csv", RECIPE, tc.ScrapeOptions(site="youtube"))
    assert (youtube_id(address), refusal.reason) == (IDS[0], "other-site")


def test_a_suggestion_repeats_no_password(curate, workspace, tmp_path):
    (tmp_path / "ids.csv").write_text(f"video_id\n{IDS[0]}\n")
    asked = curate(workspace, "scrape", tmp_path / "ids.csv", "--ytdlp", "--password hunter2", ok=False)
    assert "--site youtube" in asked.stdout and "hunter2" not in asked.stdout + asked.stderr


def test_a_name_is_found_however_its_letters_are_composed(tmp_path):
    stored = tmp_path / "re\u0301union" / "cafe\u0301.mp4"
    stored.parent.mkdir()
    stored.touch()
    (tmp_path / "list.txt").write_text("r\u00e9union/caf\u00e9.mp4", encoding="utf-8")
    assert read_list(tmp_path / "list.txt", RECIPE, tc.ScrapeOptions()) == [stored]
