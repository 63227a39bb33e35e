import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toxcurate.text import wordlists
from toxcurate.text.devanagari import WORD
from toxcurate.text.lexicon import built_in_lexicon
from toxcurate.text.romanize import romanize

DEVANAGARI = st.characters(min_codepoint=0x900, max_codepoint=0x97F)


@pytest.mark.parametrize(
    ("hindi", "roman"),
    [
        ("मैं नहीं करता", "main nahi karta"),
        ("समझना समझ कमल कमला", "samajhna samajh kamal kamla"),
        ("लोकसभा असफल", "loksabha asafal"),
        ("सत्य मित्र ज्ञान क्षमा", "satya mitra gyan kshama"),
        ("काम तीन दूर आदमी", "kaam teen door aadmi"),
        ("संभव लड़की ज़मीन", "sambhav ladki zamin"),
        ("मुझे office जाना है, OK?", "mujhe office jana hai, OK?"),
        ("साल २०२४।", "saal 2024."),
        ("धीरे-धीरे\tचलो", "dhire-dhire\tchalo"),
        ("வணக்கம் दोस्त 🙂", "வணக்கம் dost 🙂"),
        ("ऑफिस कंप्यूटर इंटरव्यू स्टेशन यूनिवर्सिटी", "office computer interview station university"),
        ("बीजेपी आईपीएल", "bjp ipl"),
        ("स्कूलों कंपनियों", "schoolon companiyon"),
        ("निवेशकों परिषदें फूल फैलता", "niveshakon parishaden phool failta"),
        ("आई लव यू", "i love you"),
        ("वो आई थी", "wo aayi thi"),
        ("थैंक यू इस बात के लिए", "thank you is baat ke liye"),
    ],
)
def test_everyday_spelling(hindi, roman):
    assert romanize(hindi) == roman


def test_hindi_words_are_not_taken_for_the_english_that_they_sound_like():
    assert romanize("दिल सब यार लेकिन अकेली गीली रोकी") == "dil sab yaar lekin akeli gili roki"


def test_a_guess_never_makes_abuse_and_real_abuse_stays():
    assert romanize("फकीर शीट चूतिया फक") == "fakir sheet chutiya fuck"


def test_every_devanagari_spelling_of_the_lexicon_gets_the_everyday_roman_one():
    lexicon = built_in_lexicon()
    for word in (word for entry in lexicon.entries for word in entry.spellings if WORD.fullmatch(word)):
        assert romanize(word) == lexicon.lookup(word).name


def test_a_rare_english_word_or_name_needs_strong_evidence():
    assert romanize("मार्की उन्नीस बल्की") == "marki unnis balki"
    assert romanize("क्रोमियम सिंडिकेट वॉल्टन") == "chromium syndicate walton"


def test_encodings_of_one_word_agree():
    assert {romanize(word) for word in ("\u095bरा", "ज\u093cरा", "ज\u093c\u200dरा")} == {"zara"}


@given(st.text(DEVANAGARI | st.sampled_from(" \n.a\u200d"), max_size=80))
def test_any_text_keeps_its_word_count_and_loses_its_devanagari_words(text):
    roman = romanize(text)
    assert len(roman.split()) == len(text.split())
    assert not WORD.search(roman)


def test_a_very_long_word_is_spelt():
    assert romanize("का" * 20_000) == "ka" * 20_000


@pytest.mark.parametrize("name", ["hindi", "english", "english_grammar", "either"])
def test_lists_map_devanagari_to_one_roman_word(name):
    for word, spelling in wordlists.read_spellings(name).items():
        assert WORD.fullmatch(word) and unicodedata.is_normalized("NFC", word)
        assert spelling.replace("'", "").isalpha() and spelling.isascii()


def test_the_cache_is_reused_and_a_damaged_one_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("TOXCURATE_CACHE", str(tmp_path))
    assert wordlists.cached("sample", lambda: [1]) == [1]
    assert wordlists.cached("sample", lambda: [2]) == [1]
    next(tmp_path.glob("text/sample-*")).write_text("[1")
    assert wordlists.cached("sample", lambda: [3]) == [3]


def test_an_unusable_cache_folder_stops_nothing(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TOXCURATE_CACHE", str(tmp_path / "file"))
    assert wordlists.cached("sample", lambda: [1]) == [1]


def test_dakshina(shared_data):
    attested = {}
    for line in (shared_data / "hinglish_text/hi.translit.sampled.dev.tsv").read_text("utf-8").splitlines():
        word, spelling, _ = line.split("\t")
        attested.setdefault(word, set()).add(spelling)
    assert sum(romanize(word) in known for word, known in attested.items()) / len(attested) >= 0.8
