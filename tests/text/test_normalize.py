import pytest
from hypothesis import given
from hypothesis import strategies as st

from toxcurate.text.normalize import normalize


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("  Don’t   STOP!!! 👍", "dont stop"),
        ("ＦＵＬＬ width", "full width"),
        ("मैं नहीं करता।", "मैं नहीं करता"),
        ("\u095bरा २०", "ज\u093cरा 20"),
        ("அருமை,நன்றி", "அருமை நன்றி"),
        ("അവന്\u200d", "അവൻ"),
        ("zero\u200bwidth", "zerowidth"),
        ("❤\ufe0f 👍", "❤👍"),
        (" ", ""),
    ],
)
def test_comparison_form(text, form):
    assert normalize(text) == form


def test_words_that_differ_in_a_vowel_sign_stay_distinct():
    assert len({normalize(word) for word in ("कल", "काल", "किल", "कुल")}) == 4


@given(st.text(st.characters(min_codepoint=0x900, max_codepoint=0xD7F) | st.sampled_from("aZ .'\u200d")))
def test_it_is_stable(text):
    assert normalize(normalize(text)) == normalize(text)
