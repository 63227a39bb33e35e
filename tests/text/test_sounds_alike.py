import pytest

from toxcurate.text.sounds_alike import rough_spelling, say_the_same


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Go away, you half-wit!", "go away you halfwit", True),
        ("तू यहाँ नहीं आएगा", "Too yahan nahin aayega.", True),
        ("tu nahi aayega", "tu nahin aayega", False),  # Within one script, a respelling is meant.
        ("तू पागल है", "tu pagal nahi hai", False),
        ("तू पागल न है", "tu pagal hai", False),
        ("तू पागल न है", "tu pagala hai", False),
        ("तू पागल है", "tu na pagal hai", False),
        ("तू पागल है 1w", "tu pagal hai", False),
        ("तू पागल है", "tu pagal hai1w", False),
        ("मुझे १०० रुपये दो", "mujhe 100 rupaye do", True),
        ("मुझे 100 रुपये दो", "mujhe 900 rupaye do", False),
        ("वह कर के आया था", "woh karke aaya tha", True),
        ("you are right", "you are not right", False),
        ("", "!", False),
    ],
)
def test_transcripts_say_the_same_but_for_case_punctuation_spacing_and_script(one, other, same):
    assert say_the_same(one, other) == say_the_same(other, one) == same


def test_the_spelling_that_stored_runs_depend_on_never_changes():
    text = "Thozhi, நல்ல படம்! बेवकूफ़ ಕೃಷ್ಣ മലയാളം good 42"
    assert rough_spelling(text) == "toli nala patam pevakupa krusna malaialan kut 42"
