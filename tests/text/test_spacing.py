import pytest
from hypothesis import given
from hypothesis import strategies as st

from toxcurate.schemas.records import Word
from toxcurate.text.spacing import join_words, split_words


def spoken(texts):
    return [Word(place, place + 1, text) for place, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("", ""),
        ("Shut|up,|यार।", "Shut up, यार।"),
        ("あり|がとう。|コー|ヒー|を|「|飲む」", "ありがとう。コーヒーを「飲む」"),
        ("私|は|New|York|に|行く", "私はNew Yorkに行く"),
        ("你好,|世界", "你好,世界"),
        ("it|says|你|好|to|me", "it says 你好 to me"),
        ("안녕|하세요|漢字|입니다", "안녕 하세요 漢字 입니다"),
        ("ฉัน|ใช้|Linux|ทุก|วัน", "ฉันใช้ Linux ทุกวัน"),
        ("ສະ|ບາຍ", "ສະບາຍ"),
        ("សួ|ស្តី", "សួស្តី"),
        ("မင်္ဂ|လာ", "မင်္ဂလာ"),
        ("བཀྲ་|ཤིས་", "བཀྲ་ཤིས་"),
    ],
)
def test_words_join_as_their_script_is_written(words, text):
    assert join_words(spoken(words.split("|"))) == text


def test_a_pause_parts_thai_phrases():
    assert join_words([Word(0, 1, "สวัส"), Word(1, 2, "ดี"), Word(2.5, 3, "ครับ")]) == "สวัสดี ครับ"


@given(st.lists(st.text("aé,यก日の。한", min_size=1, max_size=3)))
def test_written_spaces_survive_splitting_and_joining(parts):
    text = " ".join(parts)
    assert join_words(spoken(split_words(text))) == text
