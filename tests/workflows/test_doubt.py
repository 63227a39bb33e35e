"""Doubtful transcripts and suspected words, from listing and editing to the export."""

import json

import pytest

import toxcurate as tc
from tests.command import configure
from tests.curate.test_editing import Sheet
from tests.datasets.annotated import add_clips, label_clips, load_with_huggingface, make_videos
from tests.subtitled import make_subtitled
from toxcurate.curate.corrections import add_correction
from toxcurate.datasets.reading import read_dataset
from toxcurate.options import FORMATS
from toxcurate.schemas.records import Item, Source
from toxcurate.workspace.queries.items import add_items
from toxcurate.workspace.queries.sources import save_sources


def listed(curate, workspace, key, records="items"):
    return [row[key] for row in curate(workspace, "list", records, "--json").rows]


def own_lexicon(workspace, content):
    workspace.path("words.csv").write_bytes(content)
    return configure(workspace, lexicon={"file": "words.csv"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("separator", [",", " ; ", "\t", '","'])
def test_a_lexicon_applies_at_once_however_it_was_saved(curate, workspace, encoding, separator):
    save_sources(workspace, [Source("s", "comments")])
    texts = ["Tum GRAWLIX ho, साले", "ग्रालिक्स", "mine, theirs"]
    add_items(workspace, [Item(f"i{n}", "s", "comment", text=text) for n, text in enumerate(texts)])
    assert listed(curate, workspace, "suspected") == [["saale"], [], []]
    lines = ["# mine, theirs", "", separator * 2, f"grawlix{separator}ग्रालिक्स{separator}", ""]
    own_lexicon(workspace, "\r\n".join(lines).encode(encoding))
    assert listed(curate, workspace, "suspected") == [["grawlix", "saale"], ["grawlix"], []]


def test_a_backup_carries_the_lexicon(curate, workspace, tmp_path):
    curate(own_lexicon(workspace, b"grawlix"), "backup", tmp_path / "copy")
    assert (tmp_path / "copy" / "words.csv").read_bytes() == b"grawlix"


def test_edited_spans_take_their_doubts_from_the_words_that_nobody_retyped(curate, make_workspace, tmp_path):
    workspace = own_lexicon(make_workspace("detoxy"), "grawlix, ग्रालिक्स".encode())
    curate(workspace, "run", make_subtitled(tmp_path / "talk.wav"), "--subtitles", "--no-clips")
    workspace.db.execute("UPDATE words SET confidence = iif(start < 2.5, 0.2, 0.8)")
    workspace.db.execute("""UPDATE words SET sounds_like = '["saale"]' WHERE text IN ('naam', 'ghar')""")
    workspace.db.execute("""UPDATE items SET flags = '["gibberish"]'""")
    assert listed(curate, workspace, "suspected", "words")[:3] == [[], ["saale"], []]
    sheet = Sheet(curate, workspace, tmp_path / "items.csv")
    sheet.rows[0]["item"] += " " + sheet.rows.pop(1)["item"]
    sheet.rows[1] |= {"end": "7.9", "text": "ग्रालिक्स"}
    sheet.apply()
    assert sheet.apply() == {}
    assert sheet.items("confidence", "suspected", "flags") == [
        (0.5, ["saale"], ["gibberish"]),
        (None, ["grawlix"], []),
    ]
    assert sheet.items("roman")[1] == "grawlix"
    shown = Sheet(curate, workspace, tmp_path / "again.csv").rows
    assert [(row["confidence"], row["suspected"]) for row in shown] == [("0.5", "saale"), ("", "grawlix")]


@pytest.fixture
def doubted(workspace, tmp_path):
    """Of six items, three are doubtful and unchecked, of which two have no text. Another was corrected."""
    configure(workspace, split={"ratios": [1, 1, 1]})
    items = add_clips(workspace, make_videos(tmp_path, 3))
    mark = "UPDATE items SET flags = ?, confidence = ?, text = ?, sounds_like = '[\"bhadwe\"]' WHERE id = ?"
    workspace.db.execute(mark, ('["gibberish"]', 0.25, items[0].text, "i0clip0"))
    workspace.db.execute(mark, ('["low_confidence"]', 0.5, items[1].text, "i0clip1"))
    for item in ("i1clip0", "i2clip0"):
        workspace.db.execute(mark, ('["missed_speech"]', None, "", item))
    add_correction(workspace, "i0clip1", "what was really said", "curator")
    label_clips(workspace, items)
    return workspace


@pytest.mark.parametrize("name", FORMATS)
def test_an_export_says_which_texts_are_doubtful_and_unchecked(curate, doubted, tmp_path, name):
    out = tmp_path / "out"
    curate(doubted, "export", out, "--format", name)
    rows = read_dataset(out).rows.set_index("id")
    assert sorted(rows.index[rows["doubtful_text"] == "yes"]) == ["i0clip0", "i1clip0", "i2clip0"]
    assert (rows["doubtful_text"] == "no").sum() == 3 and rows["split"].nunique() == 3
    assert rows["transcript_confidence"].dropna().to_dict() == {"i0clip0": 0.25}
    assert "3 items have a doubtful transcript" in (out / "README.md").read_text(encoding="utf-8")
    assert not any(b"bhadwe" in file.read_bytes() for file in out.rglob("*") if file.is_file())
    curate("audit", out)
    if name == "csv":
        assert (
            sum(list(s["doubtful_text"]).count("yes") for s in load_with_huggingface(out, tmp_path).values())
            == 3
        )


def test_a_feature_keeps_a_name_that_an_export_also_uses(curate, doubted, tmp_path):
    configure(doubted, features=[{"name": "doubtful_text", "question": "Hard to follow"}])
    curate(doubted, "export", tmp_path / "out", "--format", "jsonl")
    assert (read_dataset(tmp_path / "out").rows["_doubtful_text"] == "yes").sum() == 3


def test_a_release_has_no_text_to_doubt_and_names_no_lexicon_file(curate, doubted, tmp_path):
    release, root = tmp_path / "release", tmp_path / "rebuilt"
    configure(doubted, lexicon={"file": str(tmp_path / "words.csv")})
    curate(doubted, "export", release, "--release")
    assert str(tmp_path) not in (release / "recipe.toml").read_text(encoding="utf-8")
    assert "doubtful_text" not in json.loads((release / "manifest.json").read_bytes())["columns"]
    curate("-w", root, "rehydrate", release, "--no-transcribe", ok=False)
    with tc.Workspace(root) as rebuilt:
        assert rebuilt.recipe.lexicon.file is None
