"""The parts of the policy, on planted attention and voice."""

import io
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from toxcurate.curate.speech.coverage import find_speech, flag_faint, uncovered, wholly_wordless, with_voice
from toxcurate.curate.speech.decoding import Decoded, Decoding, Request
from toxcurate.curate.speech.languages import candidate_languages, choose_language, guess_language
from toxcurate.curate.speech.review import calibrate, review
from toxcurate.curate.speech.runtime import Arrays
from toxcurate.curate.speech.soundtrack import Soundtrack, VoiceDetector, joined
from toxcurate.curate.speech.timing import UntimedWord, time_words
from toxcurate.curate.speech.windows import Window, plan_windows, with_margins
from toxcurate.schemas.records import Word


def soundtrack(length, *speech):
    """Each stretch of speech is (start, end) in frames, or (start, end, chance of a voice)."""
    voice = np.zeros(length, np.float32)
    for start, end, *chance in speech:
        voice[start:end] = chance or 1
    return Soundtrack(io.BytesIO(), length / 100, voice, np.where(voice, -20, -80).astype(np.float32))


def bump(centre, length, width=2):
    attention = np.exp(-0.5 * ((np.arange(length) - centre) / width) ** 2)
    return (attention / attention.sum()).astype(np.float32)


@pytest.fixture
def reviewed(vocabulary, tokenize):
    def run(words, track, finished=True, last=False):
        """`words` are pairs of a one-token word and the frame that it attends to."""
        length = len(track.voice)
        tokens = [token for text, _ in words for token in tokenize(f" {text}")]
        attention = [bump((frame + 4) / 2, 1500) for _, frame in words]
        decoded = Decoded(tokens, [-0.1] * len(tokens), attention, finished)
        found = review(
            Request(None, track.voice[::2], "en"),
            decoded,
            Window(((0, length),)),
            track,
            vocabulary,
        )
        return found if last else found.without_doubtful_words()

    return run


@given(st.lists(st.tuples(st.integers(0, 300), st.integers(1, 4000)), max_size=12), st.integers(400, 2950))
def test_windows_hold_all_speech_once_and_fit(steps, capacity):
    edges = np.cumsum([0, *(frames for step in steps for frames in step)]).tolist()
    speech = list(zip(edges[1::2], edges[2::2], strict=True))
    track = soundtrack(edges[-1], *speech)
    audible = with_margins(speech, edges[-1])
    windows = plan_windows(audible, track, capacity)
    spans = [span for window in windows for span in window.spans]
    assert all(0 < window.length <= capacity for window in windows)
    assert all(a[1] <= b[0] for a, b in pairwise(spans))
    assert joined(spans, 0) == audible


def test_a_window_is_cut_in_a_pause():
    first, _ = plan_windows([(0, 5000)], soundtrack(5000, (0, 2200), (2240, 5000)), 2950)
    assert 2200 <= first.spans[-1][1] <= 2240


def test_planted_word_times_are_recovered():
    planted = [(20, 50), (50, 62), (62, 130), (200, 240), (240, 300)]
    silent = 1 - soundtrack(320, *planted).voice
    drafts = [UntimedWord("word", 1, bump(start + 6, 320, 4)[None], slice(0, 1)) for start, _ in planted]
    assert np.abs(np.subtract(time_words(drafts, silent), planted)).max() <= 2


@given(st.integers(1, 60), st.integers(0, 200), st.integers(0, 1000))
def test_any_attention_gives_ordered_times(count, spare, seed):
    random, length = np.random.default_rng(seed), count + spare
    drafts = [
        UntimedWord("word", 1, random.random((2, length), np.float32) ** 20, slice(0, 2))
        for _ in range(count)
    ]
    spans = time_words(drafts, random.integers(0, 2, length).astype(np.float32))
    assert all(0 <= start < end <= length for start, end in spans)
    assert all(a[1] <= b[0] for a, b in pairwise(spans))


def test_skipped_speech_is_left_uncovered(reviewed):
    track = soundtrack(1000, (0, 1000))
    words = reviewed([("one", 300), ("two", 340), ("three", 900), ("four", 950)], track).words
    first, second = with_voice(uncovered(words, [(0, 1000)], 1000), track, 45)
    assert [*first, *second] == pytest.approx([0, 300, 385, 900], abs=8)


def test_a_loop_is_dropped_and_a_real_repeat_is_kept(reviewed):
    track, phrase = soundtrack(300, (0, 300)), ["you", "are", "stupid"]
    loop = reviewed(list(zip(phrase * 3, [10, 40, 70] * 3, strict=True)), track)
    real = reviewed(list(zip(phrase * 3, range(10, 280, 30), strict=True)), track)
    assert [word.text for word in loop.words] == phrase
    assert [(word.text, word.flags) for word in real.words] == [(text, ()) for text in phrase * 3]


def test_many_repeats_are_heard_again_and_at_last_flagged(reviewed):
    track, chant = soundtrack(900, (0, 900)), [("out", frame) for frame in range(10, 890, 80)]
    assert (reviewed(chant, track).words, len(reviewed(chant, track).repeats)) == ([], 11)
    assert [word.flags for word in reviewed(chant, track, last=True).words] == [("repetition",)] * 11


def test_words_that_attend_to_nothing_are_heard_again_and_at_last_flagged(reviewed):
    track = soundtrack(500, (0, 500))
    words = [("hello", 10), ("thanks", 1500), ("for", 1600), ("watching", 1700)]
    assert [word.text for word in reviewed(words, track).words] == ["hello"]
    assert [word.flags for word in reviewed(words, track, last=True).words] == [(), *[("unaligned",)] * 3]


def test_a_faint_blip_counts_only_near_speech_and_its_words_are_flagged():
    track = soundtrack(4000, (100, 300), (500, 530, 0.6), (2000, 2030, 0.6), (3000, 3200, 0.6))
    speech = find_speech(track)
    assert speech == [(100, 300), (500, 530), (3000, 3200)]
    words = flag_faint([Word(1, 3, "a"), Word(5, 5.3, "b"), Word(30, 32, "c")], speech, track)
    assert [word.flags for word in words] == [(), ("faint_speech",), ("faint_speech",)]


class Scripted:
    """A runtime whose decoder would always rather end than write `token`, and listens at the given frames."""

    arrays = Arrays()

    def __init__(self, vocabulary, token, frames, urge):
        self.logits = np.full((1, 51865), -30, np.float32)
        self.logits[0, [token, vocabulary.end]] = 0, urge
        self.frames, self.hidden = iter([0, 0, 0, *frames]), []

    def start(self, encodings):
        return self

    def step(self, tokens, hidden):
        self.hidden.append(hidden[0])
        return self.logits, bump(next(self.frames), 1500)[None, None]


def decode(runtime, vocabulary):
    return Decoding(runtime, vocabulary, 448).decode([Request(None, np.ones(500, np.float32), "en")])[0]


def test_decoding_goes_on_while_speech_remains_and_dims_what_is_far_ahead(vocabulary):
    runtime = Scripted(vocabulary, 500, range(0, 500, 25), urge=2)
    result = decode(runtime, vocabulary)
    assert (len(result.tokens), result.finished) == (19, True)
    near, far, padding = runtime.hidden[8][[120, 400, 900]]  # after listening at frame 100
    assert (near, padding) == (0, 0) and far < -2


def test_decoding_stops_when_it_writes_without_moving_on(vocabulary):
    result = decode(Scripted(vocabulary, 500, [100] * 448, urge=-20), vocabulary)
    assert (len(result.tokens), result.finished) == (32, False)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        (" Don't, well-known - yes.", "en", ["Don't,", "well-known-", "yes."]),
        (" - Go.", "en", ["-Go."]),
        (" मैं office नहीं जाऊँगा ।", "hi", ["मैं", "office", "नहीं", "जाऊँगा।"]),
        ("猫が好き。", "ja", ["猫", "が", "好", "き。"]),
    ],
)
def test_tokens_join_into_words(vocabulary, tokenize, text, language, expected):
    words = vocabulary.words(tokenize(text), language)
    assert [word for word, _ in words] == expected
    assert sum(count for _, count in words) == len(tokenize(text))


def test_masks_are_never_allowed_and_urdu_script_only_outside_hindi(vocabulary, tokenize):
    def allowed(text, language):
        return np.isfinite(vocabulary.bias(language)[tokenize(text)]).all()

    assert not any(allowed(mask, "en") for mask in ["**", " **", "***", " ***", "****", " ****", " __"])
    assert allowed(" fuck", "en") and allowed(" मैं office", "hi") and allowed(" میں", "ur")
    assert not allowed(" میں", "hi")


@given(
    st.text(st.sampled_from("abet HÉ'.,-1मादरचोड़्猫"), max_size=30).map(lambda text: " ".join(text.split()))
)
def test_text_is_encoded_as_the_tokenizer_does_it(vocabulary, tokenize, text):
    assert vocabulary.encode(f" {text}") == tokenize(f" {text}")


class Table:
    """A runtime whose next token depends on the last one alone. It follows the sound at an even pace."""

    arrays = Arrays()

    def __init__(self, vocabulary, table):
        self.table, self.end, self.rows = table, vocabulary.end, []

    def start(self, encodings):
        return self

    def keep(self, rows):
        pass

    def step(self, tokens, hidden):
        self.rows.append(len(tokens))
        logits = np.full((len(tokens), 51865), -30, np.float32)
        for row, token in zip(logits, tokens, strict=True):
            following = self.table.get(None if token > self.end else token, {self.end: 1})
            row[list(following)] = np.log(list(following.values()))
        return logits, np.tile(bump(499, 1500), (len(tokens), 1, 1))


GARDEN_PATH = {None: {500: 0.55, 600: 0.45}, 500: dict.fromkeys(range(510, 515), 0.2), 600: {610: 1}}


def test_a_close_choice_is_settled_by_what_follows_and_a_clear_one_costs_no_second_row(vocabulary):
    assert decode(Table(vocabulary, GARDEN_PATH), vocabulary).tokens == [600, 610]
    clear = Table(vocabulary, {None: {500: 0.9, 600: 0.1}, 500: {510: 1}})
    assert (decode(clear, vocabulary).tokens, set(clear.rows)) == ([500, 510], {1})


def test_texts_are_scored_with_a_row_for_each_distinct_start(vocabulary):
    runtime = Table(vocabulary, GARDEN_PATH)
    texts = [(0, [500, 510]), (0, [500, 511, vocabulary.end]), (0, [600, 610]), (0, [600])]
    scores = Decoding(runtime, vocabulary, 448).score([Request(None, np.ones(5), "en")], texts)
    assert np.exp(scores) == pytest.approx([0.11, 0.11, 0.45, 0.45], abs=1e-4)
    assert runtime.rows == [1, 1, 1, 1, 2, 1]


def test_a_stretch_of_faint_voice_without_any_word_is_reported():
    track = soundtrack(2000, (100, 300, 0.6), (1000, 1200, 0.6), (1800, 1830, 0.6))
    assert wholly_wordless([Word(1, 1.5, "a")], track.speech(), track) == [(1000, 1200)]


def said(text, probability, seconds=4):
    step = seconds / len(text.split())
    return [Word(n * step, (n + 1) * step, word, probability) for n, word in enumerate(text.split())]


def test_confidence_is_the_same_in_both_scripts_and_low_for_a_word_that_does_not_exist():
    english = calibrate(said("we are going home", 0.8), "en")
    hindi = calibrate(said("हम घर जा रहे", 0.8), "hi")
    assert [(w.confidence, w.flags) for w in hindi] == [(w.confidence, ()) for w in english]
    assert [w.flags for w in calibrate(said("हम घर झ्रोपिक रहे", 0.8), "hi")] == [
        (),
        (),
        ("low_confidence",),
        (),
    ]
    garbled = calibrate(said("हम झ्रोपिक ट्लाछ ख्वीड रहे", 0.8), "hi")
    assert ["gibberish" in word.flags for word in garbled] == [False, True, True, True, False]


def test_whispers_guess_only_names_the_candidates():
    assert guess_language([{"ur": 0.6, "hi": 0.1, "en": 0.3}]) == ("hi", False)
    assert guess_language([{"en": 0.7, "hi": 0.2, "ur": 0.1}]) == ("hi", False)
    assert guess_language([{"en": 0.9, "hi": 0.1}, {"en": 0.4, "de": 0.6}]) == ("en", True)
    assert guess_language([{"en": 0.999}]) == ("en", False)
    assert guess_language([{"de": 0.8, "en": 0.2}]) == ("de", False)
    for language, guess, expected in [
        ("hi", {"en": 0.8, "hi": 0.001}, ["hi", "en"]),
        ("hi", {"en": 0.1, "ja": 0.8}, ["hi"]),
        ("en", {"en": 0.02, "hi": 0.5, "ur": 0.45}, ["en", "hi"]),
        ("ml", {"en": 0.01, "ml": 0.02, "ta": 0.9}, ["ml"]),
    ]:
        assert candidate_languages(language, guess, may_be_hindi=False) == expected
    assert candidate_languages("ja", {"en": 0.1, "ja": 0.3}, may_be_hindi=True) == ["ja", "hi"]


@pytest.mark.parametrize(
    ("language", "guess", "hindi", "english", "expected"),
    [
        ("hi", 0.999, said("तो", 0.2, 1), said("It is called tanking, of course", 0.9), "en"),
        (
            "hi",
            0.9,
            said("इट इज़ कॉल्ड टैंकिंग ऑफ कोर्स", 0.2),
            said("It is called tanking, of course", 0.95),
            "en",
        ),
        ("hi", 0.97, said("चोर को पैसा दिया तो वापस", 0.6), said("Give a thief money", 0.9), "hi"),
        ("en", 0.97, said("चोर को पैसा दिया तो वापस", 0.6), said("Give a thief money", 0.9), "hi"),
        ("hi", 0.97, said("तो", 0.2, 1), said("I want to make a drink", 0.6), "hi"),
        ("hi", 0.992, said("झ्रोपिक", 0.01), said("Drop it quick", 0.8), "hi"),
        ("en", 0.3, said("ड्रॉप इट क्विक", 0.3), said("Drop it quick", 0.9), "en"),
    ],
    ids=["English", "accented", "a translation", "also if guessed", "invented", "one word", "set to English"],
)
def test_the_transcripts_decide_the_language(language, guess, hindi, english, expected):
    assert choose_language(language, {"en": guess}, {"hi": hindi, "en": english}, 4) == expected


@pytest.mark.parametrize(("decibels", "expected"), [(-25, [(0, 160), (320, 960)]), (-50, [(0, 160)])])
def test_a_sustained_unclear_voice_is_heard_if_it_is_loud_and_not_if_it_is_murmur(
    monkeypatch, decibels, expected
):
    track, detector = soundtrack(960, (0, 160)), VoiceDetector()
    track.level[320:] = decibels
    samples = np.random.default_rng(0).integers(-99, 99, 960 * 160, np.int16)
    samples[160 * 160 : 320 * 160] = 0
    track.spool.write(samples.tobytes())
    monkeypatch.setattr(detector, "_judge", lambda *_: (np.full(160, 0.35, np.float32), ()))
    detector._second_pass(track)
    assert track.speech() == expected
