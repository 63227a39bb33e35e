"""`curate search`, and naming a source by its title."""

import pandas as pd
import pytest

import toxcurate as tc
from tests.command import run_curate as curate
from toxcurate.curate.corrections import add_correction
from toxcurate.schemas.records import Source
from toxcurate.workspace.queries.source_names import find_source
from toxcurate.workspace.queries.sources import save_sources

TEXTS = [
    "तुम बेवकूफ़ हो।",
    "kitna bevkuf aadmi hai",
    "Bewakoof!",
    "bekaar ka video,\nbewaqoof log",
    "मैं ऑफिस जा रहा हूँ",
    "the office is closed",
    "നല്ല പടം",
    "nalla padam 😂",
    "F**K this, 100% (really)",
    "彼はばかです",
    "you 'idiot'",
    "bsdk",
    "nhi re kaminon, darindon",
]


@pytest.fixture(scope="module")
def comments(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    with tc.init(folder / "workspace", "dravidian-sentiment") as workspace:
        for name, texts in {"Roast night": TEXTS, "other": ["ek aur bewakoof"]}.items():
            pd.DataFrame({"text": texts}).to_csv(folder / f"{name}.csv", index=False)
            tc.scrape(workspace, from_file=folder / f"{name}.csv")
        yield workspace


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("bewakoof", [0, 1, 2, 3]),
        ("बेवकूफ", [0, 1, 2, 3]),
        ("BEVKUF, admi?", [1]),
        ("office", [4, 5]),
        ("ऑफिस", [4, 5]),
        ("padam nalla", [6, 7]),
        ("പടം", [6, 7]),
        ("😂", [7]),
        ("f**k", [8]),
        ("100%", [8]),
        ("ばか", [9]),
        ("idiot", [10]),
        ("idoit", [10]),
        ("bhosdike", [11]),
        ("nahi", [12]),
        ("darind", [12]),
        ("1", []),
        ("off", []),
        ("bewakoof office", []),
        (".+", []),
        ("' OR 1=1 --", []),
    ],
)
def test_words_are_found_in_any_script_or_near_spelling(comments, words, found):
    rows = tc.search(comments, words, "Roast night.csv")
    assert sorted(" ".join(row["text"].split()) for row in rows) == sorted(
        " ".join(TEXTS[n].split()) for n in found
    )


def test_the_rows_are_those_of_the_listing_with_the_same_spelling_first(comments):
    rows = curate(comments, "search", "bevkuf", "--json").rows
    assert len(rows) == 5 and rows[0]["text"] == TEXTS[1]
    assert all(row in curate(comments, "list", "items", "--json").rows for row in rows)
    assert curate(comments, "search", "bevkuf", "--limit", 1, "--json").rows == rows[:1]
    assert "Give some words" in curate(comments, "search", " ", ok=False).stderr


def test_a_search_follows_corrections(make_workspace, tmp_path):
    workspace = make_workspace("dravidian-sentiment")
    (tmp_path / "a.csv").write_text("text\nwhat a cartoon\n")
    tc.scrape(workspace, from_file=tmp_path / "a.csv")
    [row] = tc.search(workspace, "cartoon")
    add_correction(workspace, row["id"], "क्या कमीना है", "curator")
    assert not tc.search(workspace, "cartoon")
    assert [found["id"] for found in tc.search(workspace, "kameena")] == [row["id"]]


@pytest.fixture
def titled(workspace):
    titles = [
        "talk.mp4",
        "talk 2.mp4",
        "दिल्ली की बहस | Part 1",
        "दिल्ली की बहस | Part 2",
        "same.wav",
        "same.wav",
    ]
    save_sources(
        workspace, [Source(f"s{n}", title=title, url=f"https://a.test/{n}") for n, title in enumerate(titles)]
    )
    return workspace


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("s1", "s1"),
        ("talk", "s0"),
        ("videos/TALK.mp4", "s0"),
        ("बहस part 2", "s3"),
        ("https://a.test/4", "s4"),
        ("https://someone:password@a.test/4", "s4"),
    ],
)
def test_a_source_goes_by_its_title_or_file_name(titled, name, source):
    assert [row["id"] for row in curate(titled, "list", "sources", "--source", name, "--json").rows] == [
        source
    ]


@pytest.mark.parametrize("command", ["list items", "cut", "transcribe", "search word"])
def test_an_ambiguous_name_is_refused_with_the_candidates(titled, command):
    error = curate(titled, *command.split(), "--source", "same.wav", ok=False).stderr
    assert "s4 ('same.wav')" in error and "s5 ('same.wav')" in error


@pytest.mark.parametrize(("name", "exact"), [("tal", False), ("", False), ("...", False), ("talk", True)])
def test_part_of_a_word_names_no_source_and_an_exact_name_is_whole(titled, name, exact):
    with pytest.raises(tc.CurateError, match="no source"):
        find_source(titled, name, exact=exact)
