import pytest

from tests.subtitled import make_subtitled
from toxcurate.curate.transcripts.subtitles import read_subtitles
from toxcurate.errors import CurateError
from toxcurate.text.spacing import join_words

SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>नहीं</i> yaar,\nnever\n\n2\n00:00:03,500 --> 00:00:04,000\n42\n"
VTT = """WEBVTT

NOTE not spoken

intro
00:01.000 --> 00:02.000 line:80%
<v Host>- नहीं yaar,
never [Music]

00:02.500 --> 00:03.000
♪

00:03.500 --> 00:04.000
&#52;2
"""


def read(tmp_path, text, encoding="utf-8", duration=10):
    (tmp_path / "a.srt").write_bytes(text.encode(encoding))
    return read_subtitles(tmp_path / "a.srt", duration)[0]


@pytest.mark.parametrize("text", [SRT, VTT, SRT.replace("\n", "\r\n"), SRT.replace("\n\n", "\n")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_words_share_their_cue(tmp_path, text, encoding):
    words = read(tmp_path, text, encoding)
    assert [word.text for word in words] == ["नहीं", "yaar,", "never", "42"]
    assert [(word.start, word.end) for word in words] == [(1, 1.294), (1.294, 1.647), (1.647, 2), (3.5, 4)]


def test_rolling_captions_say_each_line_once_and_real_repeats_stay(tmp_path):
    cues = "00:00.000 --> 00:01.000\n \ngo{} away\n\n00:01.000 --> 00:02.000\ngo away\nyou [ __ ]\n"
    assert [word.text for word in read(tmp_path, cues.format("<00:00:00.500>"))] == [
        "go",
        "away",
        "you",
        "[__]",
    ]
    assert [word.text for word in read(tmp_path, cues.format(""))][:4] == ["go", "away", "go", "away"]


def test_the_spaces_between_thai_phrases_and_cues_stay(tmp_path):
    cues = "00:00.000 --> 00:01.000\nสวัสดี ครับ\n\n00:01.000 --> 00:02.000\nไปไหน\n"
    assert join_words(read(tmp_path, cues)) == "สวัสดี ครับ ไปไหน"


def test_words_never_outlast_the_media(tmp_path):
    assert read(tmp_path, SRT, duration=1.5)[-1].end == 1.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("just words", "holds no SRT or VTT cues"),
        ("1\n00:00:02,000 --> 00:00:01,000\nhi\n", "line 2: .* ends before it starts"),
        ("1\n00:00:02,000 --> soon\nhi\n", "line 2"),
        ("1\n01:00:00,000 --> 01:00:01,000\nhi\n", "starts after its media ends"),
    ],
)
def test_faulty_subtitles_name_the_cause(tmp_path, text, message):
    with pytest.raises(CurateError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("line", "spoken"),
    [
        ("-चलो भाई", "चलो भाई"),
        ("- RAVI: (laughs) go away", "go away"),
        (">> MR. RAO: go", "go"),
        ("-5 degrees (not more)", "-5 degrees (not more)"),
        ("I SAID: GO", "I SAID: GO"),
        ("Listen: at 10:30", "Listen: at 10:30"),
    ],
)
def test_marks_of_speaker_and_manner_are_not_words(tmp_path, line, spoken):
    assert " ".join(word.text for word in read(tmp_path, f"00:01.000 --> 00:02.000\n{line}\n")) == spoken


def test_without_full_stops_each_cue_is_an_item(curate, make_workspace, tmp_path):
    lines = ["तुम यहाँ क्या कर रहे हो", "मैं office जा रहा हूँ यार", "चल निकल"] * 3
    cues = [(3 * number, 3 * number + 2.9, line) for number, line in enumerate(lines)]
    workspace = make_workspace("detoxy")
    curate(workspace, "run", make_subtitled(tmp_path / "talk.wav", cues), "--subtitles", "--no-clips")
    items = curate(workspace, "list", "items", "--json").rows
    assert [(item["text"], item["flags"]) for item in items] == [(line, []) for line in lines]
    assert (items[1]["start"], items[1]["end"]) == (2.95, 5.95)
