from dataclasses import replace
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
        ("please go away 0.7 right this minute", ["please go away", "right this minute"]),
        ("please go away 0.6 right this minute", ["please go away right this minute"]),
        ("Please go away. 0.3 Do it now!", ["Please go away.", "Do it now!"]),
        ('He said "go." 0.3 So we went.', ['He said "go."', "So we went."]),
        ("Go away. 0.05 Right now!", ["Go away. Right now!"]),
        ("Where is he? No. He has left.", ["Where is he?", "No. He has left."]),
        ("Please go away, 0.3 right this minute!", ["Please go away, right this minute!"]),
        ("Please go away, 0.6 right this minute!", ["Please go away,", "right this minute!"]),
        ("Ask Dr. 0.3 Rao or J. 0.3 Smith.", ["Ask Dr. Rao or J. Smith."]),
        ("So do I. 0.3 Thank you all.", ["So do I.", "Thank you all."]),
        ("Well... 0.3 maybe so.", ["Well... maybe so."]),
        ("तुम चले जाओ। 0.3 अभी चले जाओ।", ["तुम चले जाओ।", "अभी चले जाओ।"]),
    ],
)
def test_pauses_and_punctuation_end_utterances(script, expected):
    assert texts(cut(spoken(script))) == expected


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("Get out of here. 0.5 Idiot! 0.9 He left at once.", ["Get out of here. Idiot!", "He left at once."]),
        ("Get out now. 1.2 Idiot! 1.2 He left quietly.", ["Get out now.", "Idiot!", "He left quietly."]),
        ("We are done. 0.3 Listen 1.0 nobody wants you.", ["We are done.", "Listen nobody wants you."]),
        ("अरे 1.5 सुन 1.5 भाई 1.0 वह चला गया", ["अरे सुन भाई", "वह चला गया"]),
        ("वह चला गया 3.0 कमीना 3.0 अब घर चलो", ["वह चला गया", "कमीना", "अब घर चलो"]),
    ],
)
def test_a_scrap_joins_its_neighbour_unless_it_stands_alone(script, expected):
    assert texts(cut(spoken(script))) == expected


@pytest.mark.parametrize(
    "script",
    [
        "पैसे कल वापस नहीं आए {} तो घर जला दूंगा",
        "अगर फिर यहाँ दिखा {} टांगें तोड़ दूंगा",
        "कल सुबह मैं तुझे {} जान से मारूंगा",
        "If you come back here, {} I will hurt you.",
        "Pay me by tonight {} or you are dead.",
        "I know about your {} little sister's school.",
    ],
)
def test_a_dramatic_pause_does_not_part_a_threat_from_its_target(script):
    assert len(cut(spoken(script.format(2.0)))) == 1
    assert len(cut(spoken(script.format(3.0)))) == 2
    assert len(cut(spoken(script.format(2.0), length=1))) == 1  # nor where the whole is long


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
    script = "a b c d e f g h. {} Oh no no. {} a b c d e f g h."
    found = cut(spoken(script.format(0.5, 0.25), length=0.2), min_seconds=1.5)
    assert texts(found) == ["a b c d e f g h.", "Oh no no. a b c d e f g h."]
    found = cut(spoken(script.format(0.8, 0.8), length=0.2), min_seconds=1.5)
    assert [u.flags for u in found] == [(), ("too_short",), ()]


def test_one_unsure_word_does_not_put_a_long_sentence_in_doubt():
    def flags(unsure):
        words = spoken("word " * 8)
        return cut([replace(w, flags=("low_confidence",) * (n < unsure)) for n, w in enumerate(words)])[
            0
        ].flags

    assert (flags(1), flags(2)) == ((), ("low_confidence",))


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
    words, frame = [], 0
    for pause, length, text in steps:
        words.append(Word((frame + pause) / 100, (frame + pause + length) / 100, text))
        frame += pause + length
    speech = [Span(word.start, word.end) for word in words] if heard else []
    settings = CutSettings(min_seconds=limits[0], max_seconds=limits[1])
    found = find_utterances(words, speech, frame / 100, settings)

    assert [word for utterance in found for word in utterance.words] == words
    assert all(a.end <= b.start for a, b in pairwise(found))
    for u in found:
        assert 0 <= u.start <= u.words[0].start and u.words[-1].end <= u.end <= frame / 100
        assert u.end - u.start > limits[0] - 0.004 or "too_short" in u.flags
        assert u.end - u.start < limits[1] + 0.004 or (len(u.words), u.flags) == (1, ("too_long",))
