import pytest
from hypothesis import given
from hypothesis import strategies as st

from toxcurate.text.masking import mask_contacts, mask_mentions, mask_personal


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("@raj_k.99 shut up, @राज.", "@user shut up, @user."),
        ("write to a.b+c@example.co.in.", "write to <email>."),
        ("raj [at] example [dot] com", "<email>"),
        ("raj99 @gmail.com", "<email>"),
        ("call me9876543210now", "call me<phone>now"),
        ("+91 98765-43210, 098765 43210", "<phone>, <phone>"),
        ("(044) 2345 6789 or 011-23456789", "<phone> or <phone>"),
        ("+1 (415) 555-2671 or 415-555-2671", "<phone> or <phone>"),
        ("(9876543210)", "(<phone>)"),
        ("९८७६५ ४३२१०", "<phone>"),
        ("9 8 4 0 1 2 3 4 5 6", "<phone>"),
        ("9876543210 9123456780 2020", "<phone> <phone> 2020"),
        ("12.05.2020 9876543210 10:30", "12.05.2020 <phone> 10:30"),
    ],
)
def test_personal_details_are_masked(text, masked):
    assert mask_personal(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "2019 2020 2021 who is watching",
        "best at 1:23:45 and @2:35, see you @5pm",
        "12.05.2020 10.30",
        "1000000000 likes, 7654321098 views, 1,23,45,67,890",
        "pi is 3.1415926535",
        "60 70 80 90 100",
        "b@stard",
        "9999999999",
    ],
)
def test_other_numbers_and_signs_are_kept(text):
    assert mask_personal(text) == text


@given(st.from_regex(r"[6-9][0-9]{8}[1-5]", fullmatch=True), st.sampled_from(["", "+91", "+91 ", "0"]))
def test_any_indian_mobile_is_masked(number, prefix):
    assert mask_personal(f"on {prefix}{number[:5]} {number[5:]} today") == "on <phone> today"


@pytest.mark.parametrize("piece", ["1 ", "9", "a(", "a@", "a."])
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
