import pytest

from toxcurate.text.cleanup import cleanup_flags

CASES = {
    "stammer": [
        "I I think so",
        "the, the point",
        "b-but why",
        "wh- what",
        "m m mujhe",
        "क-क-किरण",
        "मैं मैं गया",
    ],
    "stray_symbol": ["hello ♪", "bad \ufffd byte", "<|endoftext|>", "*laughs* fine", "अरे ा यार", "so,, yes"],
    "masked_word": ["f*** you", "f**k", "what the ****", "oh [ __ ] no", "चू*या", "you @#$% fool", "[bleep]"],
    None: [
        "idiot idiot idiot",
        "कुत्ते कुत्ते कुत्ते",
        "dheere dheere chalo",
        "धीरे-धीरे",
        "kya kya hua",
        "no no no",
        "I did it. It worked",
        "re-read it",
        "an angry man ate a apple",
        "What?! It's ₹500, or 10%...",
        "",
    ],
}


@pytest.mark.parametrize(("flag", "text"), [(flag, text) for flag, texts in CASES.items() for text in texts])
def test_flags(flag, text):
    assert cleanup_flags(text) == ([flag] if flag else [])


def test_flags_combine():
    assert cleanup_flags("I I said f*** ♪") == ["stammer", "stray_symbol", "masked_word"]
