"""Listening for the lexicon's words, with a decoder whose verdicts are planted."""

import numpy as np
import pytest
from rapidfuzz import fuzz

from tests.media import make_audio, speech
from toxcurate.curate.speech.decoding import Request
from toxcurate.curate.speech.review import Review
from toxcurate.curate.speech.swearing import SwearingCheck
from toxcurate.curate.speech.transcriber import Recording, Transcriber
from toxcurate.schemas.records import Word
from toxcurate.text.lexicon import Entry, Lexicon, built_in_lexicon
from toxcurate.text.sounds_alike import sound_key


class Verdicts:
    """A text that holds one of these words gets its log probability. Any other is all but impossible."""

    def __init__(self, vocabulary, verdicts):
        self.vocabulary, self.verdicts, self.asked = vocabulary, verdicts, 0

    def score(self, requests, texts):
        self.asked += len(texts)
        written = [self.vocabulary.text([t for t in text if t != self.vocabulary.end]) for _, text in texts]
        return [
            max((p for word, p in self.verdicts.items() if f" {word}" in t), default=-99) for t in written
        ]


@pytest.fixture
def check(vocabulary):
    def run(text, unsure, verdicts, lexicon=None):
        """`unsure` is the part of the text that Whisper doubted."""
        tokens, words, places = [], [], []
        for second, word in enumerate(text.split()):
            places.append(slice(len(tokens), len(tokens) + len(vocabulary.encode(f" {word.rstrip('!')}"))))
            tokens += vocabulary.encode(f" {word}")
            words.append(Word(second, second + 1, word, 0.1 if word.rstrip("!") in unsure.split() else 0.99))
        run.decoder = Verdicts(vocabulary, {unsure: 0, **verdicts})
        review = Review(Request(None, np.ones(1), "hi"), tokens, True, words, places)
        (run.words,) = SwearingCheck(lexicon or built_in_lexicon(), run.decoder, vocabulary).apply([review])
        return " ".join(word.text for word in run.words), [n for word in run.words for n in word.sounds_like]

    return run


def test_what_is_no_word_is_spelt_the_everyday_way_if_the_sound_agrees(check):
    assert check("चल हट हरम जादेय!", "हरम जादेय", {"हरामजादे": -3}) == ("चल हट हरामज़ादे!", [])
    assert (check.words[-1].start, check.words[-1].end, check.words[-1].confidence) == (2, 4, 0.1)
    assert check("Go away Haramzaadey!", "Haramzaadey", {"Haramzaade": -3}) == ("Go away Haramzade!", [])


def test_weaker_evidence_leaves_the_text_and_only_suspects(check):
    assert check("चल हट कुतिय्या", "कुतिय्या", {"कुतिया": -18}) == ("चल हट कुतिय्या", ["kutiya"])
    assert check("चल हट कुतिय्या", "कुतिय्या", {"कुतिया": -30}) == ("चल हट कुतिय्या", [])


@pytest.mark.parametrize(
    ("text", "word", "listed"),
    [
        ("उसे छोड़ दो", "छोड़", "चोद"),
        ("use chhod do", "chhod", "chod"),
        ("नहीं छोड़ुंगा मैं", "छोड़ुंगा", "चोदूंगा"),
        ("ask Mr Bastardt now", "Bastardt", "Bastard"),
    ],
)
def test_a_real_word_never_becomes_a_swear_word(check, text, word, listed):
    assert check(text, word, {listed: 5}) == (text, [built_in_lexicon().lookup(listed).name])


def test_a_misspelt_ordinary_word_never_becomes_one_either(check):
    text = "यह कमिन्नी है"
    assert check(text, "कमिन्नी", {"कमीनी": -5})[0] == "यह कमीनी है"
    assert check(text, "कमिन्नी", {"कमीनी": -5, "कामिनी": -1}) == (text, ["kamini"])


def test_sure_words_and_unlike_ones_cost_no_decoding(check):
    for text, unsure in [("उसे छोड़ दो", "-"), ("आज मौसम अच्छा है", "मौसम")]:
        assert (check(text, unsure, {}), check.decoder.asked) == ((text, []), 0)


def test_confusable_sounds_are_near_in_either_script():
    assert fuzz.ratio(*map(sound_key, ["बेवकूफ़", "bewakoof"])) > 90
    near, far = (fuzz.ratio(sound_key("taal"), sound_key(other)) for other in ("दाल", "माल"))
    assert near > 85 > 70 > far


def test_a_users_own_word_is_found_in_real_sound_and_only_where_it_is_said(checkpoint, tmp_path):
    lexicon = Lexicon((Entry(("grumblesnork",)),))
    transcriber = Transcriber(checkpoint.name, runtime="openvino", lexicon=lexicon)
    found = []
    for text in ("You are such a grumblesnork.", "You are such a grumpy sort."):
        (result,) = transcriber.transcribe(
            [Recording("a", make_audio(tmp_path / "a.wav", speech(text)), "en")]
        )
        suggested = [name for word in result.words for name in word.sounds_like]
        found.append(lexicon.suspected(" ".join(word.text for word in result.words), suggested))
    assert found == [["grumblesnork"], []]
