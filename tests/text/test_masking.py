import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toxcurate.text import masking
from toxcurate.text.masking import _digits, mask_contacts, mask_mentions, mask_personal
from toxcurate.text.wordlists import read_spellings


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("@raj_k.99 shut up, @राज.", "@user shut up, @user."),
        ("write to a.b+c@example.co.in.", "write to <email>."),
        ("raj [at] example [dot] com", "<email>"),
        ("raj99 @gmail.com", "<email>"),
        ("call me9876543210now", "call me<phone>now"),
        ("+91 98765-43210, 098765 43210", "<phone>"),
        ("(044) 2345 6789 or 011-23456789", "<phone> or <phone>"),
        ("+1 (415) 555-2671 or 415-555-2671", "<phone> or <phone>"),
        ("(9876543210)", "(<phone>)"),
        ("९८७६५ ४३२१०", "<phone>"),
        ("9 8 4 0 1 2 3 4 5 6", "<phone>"),
        ("9876543210 9123456780 2020", "<phone>"),
        ("9876543216 like and subscribe", "<phone> like and subscribe"),
        ("7654321098 views", "<phone> views"),
        ("it is 98765, 43217.", "it is <phone>."),
        ("9. 8. 7. 6. 5. 4. 3. 2. 1. 7. Call", "<phone>. Call"),
        ("9️⃣8️⃣7️⃣6️⃣5️⃣4️⃣3️⃣2️⃣1️⃣7 ok", "<phone> ok"),
        ("dial nine eight seven six five, uh, four three two one oh now", "dial <phone> now"),
        ("Nine eight double five triple four two six three.", "<phone>."),
        ("ninety-eight seventy-six 54 and then thirty two seventeen", "<phone>"),
        ("मेरा नंबर नौ आठ सात छह पाँच चार तीन दो एक शून्य है", "मेरा नंबर <phone> है"),
        ("नाइन एट डबल फाइव सिक्स सेवन ज़ीरो वन टू थ्री पर", "<phone> पर"),
        ("अट्ठानबे छिहत्तर चौवन बत्तीस सत्रह पर", "<phone> पर"),
        ("number nau aath saat chhe panch chaar teen do ek zero hai", "number <phone> hai"),
        ("atthanve chhihattar chauvan battis satrah", "<phone>"),
        ("௯௮௭௬௫ ௪௩௨௧௦", "<phone>"),
        ("write to name at gmail.com today", "write to <email> today"),
        ("my id is name at the rate gmail dot com, ok", "my id is <email>, ok"),
        ("it is raj kumar nine nine at the rate of yahoo dot co dot in", "it is <email>"),
        ("mail r a j dot k underscore 7 at iit dot ac dot in", "mail <email>"),
        ("mail raj at Gmail. Thanks", "mail <email>. Thanks"),
        ("id raj99 gmail.com", "id <email>"),
        ("id rajatgmail.com", "id <email>"),
        ("आईडी है राज एट द रेट जीमेल डॉट कॉम पर", "आईडी है <email> पर"),
        ("it is 98765. Okay. 43219, got it", "it is <phone>, got it"),
        ("12.05.2020 9876543210 10:30", "12.05.2020 <phone> 10:30"),
    ],
)
def test_personal_details_are_masked(text, masked):
    assert mask_personal(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "who is watching in 2019 or in 2020",
        "paid 250000 rupees in 2019",
        "best at 1:23:45 and @2:35, see you @5pm",
        "1:23 2:45 3:50 4:10",
        "12.05.2020 10.30",
        "news/2016/09/12/story",
        "1000000000 likes",
        "b@stard",
        "9999999999",
        "oh oh oh oh oh oh oh oh oh",
        "one of the two came at eight, and then at home. In time",
        "ek do teen chaar",
    ],
)
def test_other_numbers_and_signs_are_kept(text):
    assert mask_personal(text) == text


@given(st.from_regex(r"[6-9][0-9]{8}[1-5]", fullmatch=True), st.sampled_from(["", "+91", "+91 ", "0"]))
def test_any_indian_mobile_is_masked(number, prefix):
    assert mask_personal(f"on {prefix}{number[:5]} {number[5:]} today") == "on <phone> today"


SAID = """0,zero,oh,शून्य,० 1,one,ek,एक,वन 2,Two,do,दो,२ 3,three,teen,तीन,थ्री
    4,four,chaar,चार,फोर 5,five,paanch,पांच 6,six,chhah,छः 7,seven,saat,सात 8,eight,aath,आठ 9,nine,nau,नौ"""


@given(st.from_regex(r"[0-9]{6,10}(12|98)", fullmatch=True), st.randoms())
def test_a_number_is_masked_however_each_digit_is_said(number, rng):
    first, *others = (rng.choice(SAID.split()[int(digit)].split(",")) for digit in number)
    said = first + "".join(rng.choice([" ", ", ", "-", ". ", " um "]) + word for word in others)
    assert mask_contacts(f"call me {said} today") == "call me <phone> today"


def test_every_number_word_counts_as_its_digits():
    for word, digits in read_spellings("numbers").items():
        assert len(_digits(word)) == len(digits) and _digits(word) != "x", word
    assert {str(number) for number in range(100)} <= set(read_spellings("numbers").values())


@pytest.mark.parametrize("piece", ["1 ", "9", "a(", "a@", "a.", "at a dot ", "a at gmail "])
def test_long_runs_finish(piece):
    assert mask_personal(piece * 10_000 + " @raj").endswith("@user")


@pytest.mark.parametrize(
    "word", ["@ss", "@SSHOLES!", "@ssh0le", "@ssh*le", "@diot", "b@stard.go", "b@st@rd.go", "f@ck.off"]
)
def test_disguised_insults_are_spared(word):
    text = f"such a {word} now"
    assert mask_personal(text) == mask_mentions(text) == mask_contacts(text) == text


def test_accounts_and_addresses_that_resemble_insults_are_masked():
    assert mask_personal("@ssharma @ss.kumar @ass b@stard.com") == "@user @user @user <email>"


def test_the_quick_test_passes_every_text_that_has_a_contact(monkeypatch):
    pieces = "ravi k 98765 43217 nine saat दो um @ \uff20 at (at) एट . , dot [dot] डॉट com in xyz"
    pieces, rng = [*pieces.split(), "gmail", "g", "mail", "yahoo", "<phone>", "<email>"], random.Random(0)
    texts = [
        "".join(rng.choice(pieces) + rng.choice(["", " ", " "]) for _ in range(rng.randint(2, 7)))
        for _ in range(20_000)
    ]
    rejected = [text for text in texts if not masking.may_hold_contact(text)]
    assert len(rejected) > 1000
    monkeypatch.setattr(masking, "may_hold_contact", lambda text: True)
    assert [text for text in rejected if masking.find_contacts(text)] == []
