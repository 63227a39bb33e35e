from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toxcurate.curate.segmenting import find_utterances
from toxcurate.schemas.recipe import CutSettings
from toxcurate.schemas.records import Span, Word


def spoken(script, length=0.4):
    """Words laid end to end from 1 s on. A number in the script is a pause."""
    words, time = [], 1.0
    for part in script.split():
        if part[0].isdigit():
            time += float(part)
        else:
            words.append(Word(round(time, 3), round(time + length, 3), part))
            time += length
    return words


def cut(words, speech=None, **settings):
    speech = [Span(word.start, word.end) for word in words] if speech is None else speech
    return find_utterances(words, speech, words[-1].end + 1, CutSettings(**settings))


def texts(utterances):
    return [" ".join(word.text for word in utterance.words) for utterance in utterances]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("go away 0.7 right now", ["go away", "right now"]),
        ("go away 0.6 right now", ["go away right now"]),
        ("Go away. 0.3 Right now!", ["Go away.", "Right now!"]),
        ('He said "go." 0.3 We went.', ['He said "go."', "We went."]),
        ("Go away. 0.05 Right now!", ["Go away. Right now!"]),
        ("Where is he? No. He has left.", ["Where is he?", "No. He has left."]),
        ("Go away, 0.3 right now!", ["Go away, right now!"]),
        ("Go away, 0.6 right now!", ["Go away,", "right now!"]),
        ("Ask Dr. 0.3 Rao or J. 0.3 Smith.", ["Ask Dr. Rao or J. Smith."]),
        ("So do I. 0.3 Thank you.", ["So do I.", "Thank you."]),
        ("Well... 0.3 maybe so.", ["Well... maybe so."]),
        ("चले जाओ। 0.3 अभी जाओ।", ["चले जाओ।", "अभी जाओ।"]),
    ],
)
def test_pauses_and_punctuation_end_utterances(script, expected):
    assert texts(cut(spoken(script))) == expected


def test_no_words_give_no_utterances():
    assert find_utterances([], [Span(0, 1)], 5, CutSettings()) == []


def test_subtitles_are_cut_at_full_stops_without_a_pause():
    first, second = cut(spoken("Go away. Right now!"), speech=[])
    assert (first.start, first.end, second.start, second.end) == (0.85, 1.8, 1.8, 2.8)


def test_edges_take_in_the_speech_around_the_words_but_not_endless_speech():
    words = spoken("go away")
    assert [(u.start, u.end) for u in cut(words, [Span(0.9, 2.0)])] == [(0.75, 2.2)]
    assert [(u.start, u.end) for u in cut(words, [Span(0, 2.8)])] == [(0.45, 2.4)]


def test_a_long_sentence_is_cut_at_its_best_pause():
    found = cut(spoken("a b c d, 0.2 e f g 0.1 h i"), max_seconds=3)
    assert texts(found) == ["a b c d,", "e f g h i"]


def test_unpunctuated_speech_is_cut_at_breaths_and_a_punctuated_sentence_is_not():
    half = "word " * 12
    assert len(cut(spoken(f"{half} 0.4 {half} end"))) == 2
    assert len(cut(spoken(f"{half} 0.4 {half} end."))) == 1


def test_a_lone_short_insult_is_kept_and_widened():
    (utterance,) = cut(spoken("Idiot!", length=0.1))
    assert (utterance.end - utterance.start, utterance.flags) == (pytest.approx(0.5), ())


def test_a_short_utterance_joins_its_nearer_neighbour_or_is_flagged():
    assert texts(cut(spoken("a b c d. 0.5 No. 0.25 e f g h."), min_seconds=1.5)) == [
        "a b c d.",
        "No. e f g h.",
    ]
    assert [u.flags for u in cut(spoken("a b c d. 0.8 No. 0.8 e f g h."), min_seconds=1.5)] == [
        (),
        ("too_short",),
        (),
    ]


def test_an_utterance_has_its_words_flags():
    words = [Word(1, 2, "a", 0.1, ("low_confidence",)), Word(2, 3, "b", 0.1, ("low_confidence", "unaligned"))]
    assert cut(words)[0].flags == ("low_confidence", "unaligned")


def test_hours_without_a_pause_are_cut_within_the_limit():
    found = cut(spoken("word " * 30_000))
    assert sum(len(u.words) for u in found) == 30_000
    assert not any(u.flags for u in found)


@given(
    st.lists(
        st.tuples(st.integers(0, 120), st.integers(1, 300), st.sampled_from(["a", "b,", "c.", "d।"])),
        min_size=1,
        max_size=40,
    ),
    st.booleans(),
    st.sampled_from([(0.5, 20), (0.5, 2), (3, 5)]),
)
def test_every_word_lies_in_exactly_one_utterance_within_the_limits(steps, heard, limits):
    words, tick = [], 0
    for pause, length, text in steps:
        words.append(Word((tick + pause) / 100, (tick + pause + length) / 100, text))
        tick += pause + length
    speech = [Span(word.start, word.end) for word in words] if heard else []
    settings = CutSettings(min_seconds=limits[0], max_seconds=limits[1])
    found = find_utterances(words, speech, tick / 100, settings)

    assert [word for utterance in found for word in utterance.words] == words
    assert all(a.end <= b.start for a, b in pairwise(found))
    for u in found:
        assert 0 <= u.start <= u.words[0].start and u.words[-1].end <= u.end <= tick / 100
        assert u.end - u.start > limits[0] - 0.004 or "too_short" in u.flags
        assert u.end - u.start < limits[1] + 0.004 or (len(u.words), u.flags) == (1, ("too_long",))
