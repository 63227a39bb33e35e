import pytest

import toxcurate as tc
from tests.subtitled import make_subtitled
from tests.workspace.test_formats import FORMATS, restore
from toxcurate.curate.corrections import add_correction
from toxcurate.curate.segmenting import find_utterances, speaker_of
from toxcurate.curate.transcripts.subtitles import read_subtitles, spread_words
from toxcurate.curate.transcripts.timed_words import timed_words
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import CutSettings
from toxcurate.text.spacing import join_words
from toxcurate.workspace.queries.sources import words_of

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
        ("RAVI (you pig): go", "(you pig) go"),
        ("[upbeat music] go [BLANK_AUDIO] (audience laughing) on [संगीत]", "go on"),
        ("(GET OUT) [you laugh] (musician) (all)", "(GET OUT) [you laugh] (musician) (all)"),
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


def srt(*cues):
    def clock(time):
        return f"00:00:{time:06.3f}".replace(".", ",")

    return "".join(f"{n}\n{clock(a)} --> {clock(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(cues, 1))


def in_a_row(*texts):
    return srt(*((second, second + 1, text) for second, text in enumerate(texts)))


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        (
            srt((0, 0.99, "\ngo away"), (0.99, 1, "go away\n "), (1, 2, "go away\nyou [\\h__\\h]")),
            "go away you [__]",
        ),
        (srt((0, 0.99, "\nno"), (0.99, 1, "no\n "), (1, 2, "no\nno"), (2, 3, "no\nno")), "no no no"),
        (in_a_row("a b", "a b\nc", "a b\nc\nd e", "c\nd e\nf"), "a b c d e f"),
        (in_a_row("so", "so shut", "so shut up", "now", "now go"), "so shut up now go"),
        (
            in_a_row("<u>No,</u> no, no.", "No, no, no.", "No, <u>no,</u> no.", "No, no, <u>no.</u>"),
            "No, no, no.",
        ),
        (in_a_row(*['<font color="red">go</font> on', 'go <font color="red">on</font>'] * 2), "go on go on"),
        (in_a_row("No.", "No.", "No."), "No. No. No."),
        (in_a_row(*["<b>Go away.</b>"] * 3), "Go away. Go away. Go away."),
        (in_a_row("Get out.", "Get out.\nNow.", "Why?"), "Get out. Get out. Now. Why?"),
        (srt((0, 1, "Twice."), (0, 1, "Twice.")), "Twice."),
        (
            in_a_row("a [bleep], you", "(BEEP) off", "*bleep* <bleep> [f***]"),
            "a [bleep], you (BEEP) off [bleep] [bleep] [f***]",
        ),
        (in_a_row("[phone\nbeeps] Hi (laughs).", "one\n\ntwo"), "Hi. one two"),
        ("WEBVTT\n\na\n00:00.000 --> 00:01.000\n\nb\n00:01.000 --> 00:02.000\nHi\n\nNOTE no\n", "Hi"),
    ],
)
def test_what_was_said_is_kept_as_often_as_it_was_said(tmp_path, text, spoken):
    assert join_words(read(tmp_path, text)) == spoken


@pytest.mark.parametrize(
    "text",
    [
        srt((0, 0.2, "<u>go</u> away"), (0.2, 3, "go away"), (3, 4, "go <u>away</u>")),
        "00:00.000 --> 00:04.000\ngo<00:00:03.000><c> away</c>\n",
    ],
)
def test_words_that_the_file_times_start_when_it_says(tmp_path, text):
    assert [(word.text, word.start) for word in read(tmp_path, text)] == [("go", 0), ("away", 3)]


@pytest.mark.parametrize(
    ("form", "names"),
    [
        ("<v {}>{}</v>", ("Ravi Rao", "Asha")),
        ("<v.loud {}>\n{}", ("Ravi Rao", "Asha")),
        ("[{}]: {}", ("SPEAKER_00", "SPEAKER_01")),
        ("({}) {}", ("speaker 0", "speaker 1")),
        ("{}: {}", ("Speaker 1", "Speaker 2")),
        ("{}: {}", ("RAVI", "ASHA")),
        (">> {}: {}", ("MR. RAO", "ASHA")),
        ("- {} (shouting): {}", ("RAVI", "ASHA")),
    ],
)
def test_speakers_are_kept_apart_from_the_words(tmp_path, form, names):
    words = read(
        tmp_path, in_a_row(form.format(names[0], "Go"), "away.", form.format(names[1], "No."), "Why?")
    )
    assert [word.text for word in words] == ["Go", "away.", "No.", "Why?"]
    assert [word.speaker for word in words] == [names[0], names[0], names[1], None]


def test_a_word_before_a_colon_is_a_name_only_where_every_cue_has_one(tmp_path):
    meeting = read(tmp_path, in_a_row("Ravi Rao: Go.", "asha (she/her): No.", "Ravi Rao: Why?"))
    assert [(word.speaker, word.text) for word in meeting] == [
        ("Ravi Rao", "Go."),
        ("asha (she/her)", "No."),
        ("Ravi Rao", "Why?"),
    ]
    rant = ["Idiots: go home.", "I mean it.", "Idiots: get out.", "Now.", "Idiots: leave."]
    assert join_words(read(tmp_path, in_a_row(*rant))) == " ".join(rant)


def test_angle_brackets_are_dropped_only_around_a_known_tag(tmp_path):
    cues = in_a_row(
        '<font color="red"><i>I <3 soap</i></font> but x > y.', "<you filthy pig> <c.loud>go.</c>"
    )
    assert join_words(read(tmp_path, cues)) == "I <3 soap but x > y. <you filthy pig> go."


def test_brackets_that_hold_no_known_sound_reach_the_item(curate, make_workspace, tmp_path):
    cues = [(0, 2, "(you filthy pig)"), (4, 6, "[Music] Go home, you [slur]."), (8, 9, "[Applause]")]
    workspace = make_workspace("detoxy")
    curate(workspace, "run", make_subtitled(tmp_path / "talk.wav", cues), "--subtitles", "--no-clips")
    assert [(item["text"], item["flags"]) for item in curate(workspace, "list", "items", "--json").rows] == [
        ("(you filthy pig)", []),
        ("Go home, you [slur].", ["masked_word"]),
    ]


def test_lines_that_stay_on_the_screen_are_not_crosstalk(tmp_path):
    words = read(tmp_path, srt((0, 4, "one"), (2, 6, "two"), (4, 8, "three"), (6, 8, "four")))
    assert [(word.start, word.end, word.flags) for word in words] == [(n, n + 2, ()) for n in (0, 2, 4, 6)]


def test_people_who_talk_at_once_each_get_their_item_and_keep_it(make_workspace, tmp_path):
    plan, insult = "I was trying to explain the whole plan to everybody.", "Shut up, you idiot."
    cues = [(0.5, 6, f"<v Asha>{plan}"), (2, 3.2, f"<v Ravi>{insult}"), (7, 8, "<v Asha>Rude, and")]
    cues += [(8, 9, "<v Ravi>so what"), (10, 11, "<v Asha>Stop."), (10, 11, "<v Ravi>Never.")]
    workspace = make_workspace("detoxy")
    tc.scrape(workspace, make_subtitled(tmp_path / "talk.wav", cues))
    tc.transcribe(workspace, subtitles=True)
    tc.cut(workspace, clips=False)
    items = list(tc.list_items(workspace))
    assert [(item["speaker"], item["text"], item["flags"]) for item in items] == [
        ("Asha", plan, ["overlapping_speech"]),
        ("Ravi", insult, ["overlapping_speech"]),
        ("Asha", "Rude, and", []),
        ("Ravi", "so what", []),
        ("Asha", "Stop.", ["overlapping_speech"]),
        ("Ravi", "Never.", ["overlapping_speech"]),
    ]
    assert [(item["start"], item["end"]) for item in items[:2]] == [(0.35, 6.2), (1.85, 3.4)]
    add_correction(workspace, items[0]["id"], "I was trying.", "curator")
    tc.scrape(workspace, make_subtitled(tmp_path / "talk.wav", [*cues[:3], (8, 9, "<v Ravi>So?"), *cues[4:]]))
    tc.transcribe(workspace, subtitles=True)
    tc.cut(workspace, clips=False)
    texts = [item["text"] for item in tc.list_items(workspace)]
    assert texts == ["I was trying.", insult, "Rude, and", "So?", "Stop.", "Never."]


@pytest.mark.parametrize(
    "sentences",
    [
        ["He is No. 1 at lying, cheating, etc. and he knows it."],
        ["(Dr. Rao paid Rs. 3.5 lakh to Acme Ltd. in Dec. 2019.)"],
        ["He lies, cheats, etc.", "He knows it.", "No.", "no.", "Stop."],
    ],
)
def test_an_abbreviation_ends_a_sentence_only_where_a_new_one_starts(sentences):
    words = spread_words(" ".join(sentences).split(), 0, 14)
    assert [join_words(said.words) for said in find_utterances(words, [], 14, CutSettings())] == sentences


@pytest.mark.parametrize("named_for", ["scrape", "transcribe"])
def test_another_encoding_is_named_once(curate, make_workspace, tmp_path, named_for):
    talk, workspace = make_subtitled(tmp_path / "talk.wav", [(0, 1, "x")]), make_workspace("detoxy")
    talk.with_suffix(".srt").write_bytes(in_a_row("Привет.").encode("cp1251"))
    if named_for == "scrape":
        curate(workspace, "scrape", talk, "--encoding", "cp1251")
    else:
        tc.scrape(workspace, talk)
        (refused,) = tc.transcribe(workspace, subtitles=True)
        assert refused.status == "failed" and "line 3" in refused.detail and "--encoding" in refused.detail
        with tc.text_encoding("cp1251"):
            tc.transcribe(workspace, subtitles=True)
    assert [outcome.detail for outcome in tc.scrape(workspace, talk)] == [None]
    tc.transcribe(workspace, "talk.wav", subtitles=True, language="ru")
    assert [word["word"] for word in tc.list_words(workspace)] == ["Привет."]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32"])
def test_subtitles_that_an_earlier_release_stored_are_read_as_it_read_them(tmp_path, encoding):
    with restore(FORMATS / "3", tmp_path / "old") as db:
        source, name = db.execute("SELECT id, subtitles FROM sources WHERE subtitles IS NOT NULL").fetchone()
    (stored := tmp_path / "old" / name).parent.mkdir(parents=True)
    stored.write_bytes(in_a_row("That’s a café.").encode(encoding))
    with tc.Workspace(tmp_path / "old") as opened:
        assert [outcome.status for outcome in tc.transcribe(opened, source, subtitles=True)] == ["done"]
        assert join_words(words_of(opened, source)) == "That’s a café."


def test_a_recogniser_s_speakers_each_have_their_turns():
    segments = [
        {"start": n, "end": n + 1, "text": "go on", "speaker": name} for n, name in enumerate(["A", "A", "B"])
    ]
    found = find_utterances(timed_words({"segments": segments}, 3).words, [], 3, CutSettings())
    assert [(speaker_of(said.words), len(said.words)) for said in found] == [("A", 4), ("B", 2)]
