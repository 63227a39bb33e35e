import pytest
from hypothesis import given
from hypothesis import strategies as st

from toxcurate.text.mixing import Mixing, measure_mixing
from toxcurate.text.tagging import tag_words


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("Bhai, ye video bahut funny hai!", "hi hi en hi en hi"),
        ("main to ghar ja raha hoon", "hi hi hi hi hi hi"),
        ("the main thing is to do it", "en en en en en en en"),
        ("wo log the hi nahi", "hi hi hi hi hi"),
        ("yaaaar I don't know what to do", "hi en en en en en en"),
        ("kya kr rha h tu", "hi hi hi hi hi"),
        ("मैं ऑफिस में meeting कर रहा हूँ।", "hi en hi en hi hi hi"),
        ("आई लव यू यार", "en en en hi"),
        ("வணக்கம் നന്ദി ಚೆನ್ನಾಗಿದೆ 你好", "ta ml kn und"),
        ("... 🙂 @raj https://example.org <phone> 42", "univ univ univ univ univ en"),
        ("", ""),
    ],
)
def test_tags(text, tags):
    assert tag_words(text.split()) == tags.split()


@given(st.lists(st.text(max_size=60), max_size=8))
def test_every_word_gets_one_tag(words):
    tags = tag_words(words)
    assert len(tags) == len(words)
    assert all(tag.isalpha() for tag in tags)


def test_a_long_text_does_not_underflow():
    assert tag_words(["nahi", "computer"] * 3000) == ["hi", "en"] * 3000


def test_mixing_counts_only_words_of_a_language():
    mixing = measure_mixing("kal 5 baje office jana hai !")
    assert (mixing.words, mixing.hindi_share, mixing.mixing_index) == (5, 0.8, 20)


def test_items_add_up_to_their_video():
    video = sum(map(measure_mixing, ["मुझे नहीं पता", "absolutely", "..."]), Mixing())
    assert (video.hindi_share, video.english_share, video.mixing_index) == (0.75, 0.25, 25)


def test_a_text_without_words_is_not_mixed():
    assert (measure_mixing("?!").hindi_share, measure_mixing("").mixing_index) == (0, 0)


def test_hinglid_does_not_regress(shared_data):
    blocks = (shared_data / "hinglish_text/validation.txt").read_text("utf-8").strip().split("\n\n")
    hits = []
    for block in blocks[1::10]:
        words, given = zip(*(line.split("\t") for line in block.splitlines()), strict=True)
        hits += [tag == label.lower() for tag, label in zip(tag_words(words), given, strict=True)]
    assert sum(hits) / len(hits) >= 0.9
