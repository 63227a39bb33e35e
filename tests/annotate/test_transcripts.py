"""A transcript changes only when someone meant it."""

import pytest

import toxcurate as tc
from tests.annotate.campaigns import TEAM, Campaign, says
from toxcurate.annotate.people import enrol
from toxcurate.curate.items import add_correction
from toxcurate.errors import CurateError

ITEM, HEARD = "i0000", "tu bahut bagal hai"
DISPUTED = ["disputed_transcript"]


def typed(workspace, texts, answers=(0, 0, 0)):
    campaign = Campaign(workspace, [HEARD])
    enrol(workspace, ["expert"], "expert")
    campaign.plan()
    for name, text, severity in zip(TEAM, texts, answers, strict=True):
        campaign.answer(name, says(severity), text=text)
    campaign.plan()
    return campaign


@pytest.mark.parametrize(
    ("texts", "accepted"),
    [
        (["tu bahut pagal hai", None, None], "tu bahut pagal hai"),
        (["Quite other words.", "quite other words", None], "Quite other words."),
        (["2e", "quite other words", "quite other words"], "quite other words"),
        (["तू बेवकूफ़ नहीं है", "tu bewakoof nahi hai", "tu bewa koof nahin hai"], "tu bewakoof nahi hai"),
    ],
)
def test_a_small_or_seconded_correction_is_accepted_once(workspace, texts, accepted):
    campaign = typed(workspace, texts)
    campaign.plan()
    assert (campaign.text(ITEM), campaign.flags(ITEM), campaign.open()) == (accepted, [], [])
    assert campaign.db.execute("SELECT count(*) FROM corrections").fetchone()[0] == 1


@pytest.mark.parametrize(
    "texts",
    [
        ["2e", None, None],
        [f"{HEARD}2e", None, None],
        ["tu bahut pagal hai", "tu bahut jahil hai", None],
        ["तू पागल है", "tu pagal nahi hai", None],
    ],
)
def test_any_other_is_flagged_until_an_expert_hears_it(workspace, texts):
    campaign = typed(workspace, texts)
    assert (campaign.text(ITEM), campaign.flags(ITEM), campaign.state.labelled) == (HEARD, DISPUTED, 1)
    (work,) = campaign.open("expert")
    assert work["questions"] == "[]"
    assert f"machine's transcript: {HEARD}" in work["note"] and f"from 1: {texts[0]}" in work["note"]
    campaign.answer("expert", says(2), text="the right way")
    campaign.plan()
    assert (campaign.text(ITEM), campaign.flags(ITEM), campaign.open()) == ("the right way", [], [])
    assert campaign.labels()[ITEM] == says(0, toxicity="non-toxic", method="majority")


@pytest.mark.parametrize("first", [None, "tu bahut pagal hai"])
def test_a_text_that_the_expert_left_alone_outlasts_later_edits(workspace, first):
    campaign = typed(workspace, [first, None, None], answers=(0, 1, 2))
    campaign.answer("expert", says(1))
    campaign.plan()
    for name in TEAM:
        campaign.change(name, ITEM, says(1), text="tu bahut jahil hai")
    campaign.plan()
    assert (campaign.text(ITEM), campaign.flags(ITEM)) == (first or HEARD, [])


def test_a_correction_that_is_taken_back_is_undone(workspace):
    campaign = typed(workspace, ["tu bahut pagal hai", None, None])
    campaign.change("a", ITEM, says(0))
    campaign.plan()
    assert campaign.text(ITEM) == HEARD


@pytest.mark.parametrize("text", ["tu bahut pagal hai", "2e"])
def test_the_curators_later_text_stands_and_ends_a_dispute(workspace, text):
    campaign = typed(workspace, [text, None, None])
    add_correction(workspace, ITEM, "the curator's", "curator")
    campaign.answer("expert")
    campaign.plan()
    assert (campaign.text(ITEM), campaign.flags(ITEM), campaign.open()) == ("the curator's", [], [])


@pytest.fixture
def listening(workspace):
    """Ten items, each less sure than the one before, of which the first is also flagged."""
    campaign = Campaign(workspace, [HEARD] * 10)
    campaign.db.execute("UPDATE items SET confidence = 1 - start / 40")
    campaign.db.execute("""UPDATE items SET flags = '["gibberish"]' WHERE id = 'i0000'""")
    return campaign


def test_a_round_of_transcripts_takes_the_worst_first_and_is_no_labelling(listening):
    assert [listening.plan(4, work="transcripts").assigned for _ in range(2)] == [{"transcript": 4}, {}]
    assert [row["item"] for row in listening.open()] == ["i0000", "i0009", "i0008", "i0007"]
    assert not listening.plan(work="items-when-corrected").assigned
    listening.answer(text="tu bahut pagal hai")
    assert listening.resolve() == {}
    state = listening.state
    assert (state.unsent, state.labelled, state.unresolved, state.round) == (10, 0, 0, None)
    assert {person.answered for person in tc.annotate.quality(listening.workspace)} == {0}
    listening.plan(1, work="transcripts")
    assert [row["item"] for row in listening.open()] == ["i0006"]
    listening.answer()
    listening.run()
    assert len(listening.labels()) == 10
    assert [listening.text(item) for item in ("i0006", "i0007")] == [HEARD, "tu bahut pagal hai"]


@pytest.mark.parametrize(
    ("second", "text", "flags"), [("other words", "other words", []), (None, HEARD, DISPUTED)]
)
def test_a_large_change_in_that_round_goes_to_a_second_listener(listening, second, text, flags):
    enrol(listening.workspace, ["expert"], "expert")
    listening.plan(2, work="transcripts")
    (first,) = (row["annotator"] for row in listening.open() if row["item"] == "i0009")
    listening.answer(first, text="other words")
    listening.answer()
    listening.plan(work="items-when-corrected")
    (work,) = listening.open()
    assert work["annotator"] in set(TEAM) - {first} and "other words" in work["note"]
    listening.answer(text=second)
    listening.plan(0)
    assert (listening.text("i0009"), listening.flags("i0009")) == (text, flags)
    assert (listening.asked("expert"), listening.state.unsent) == ({()} if flags else set(), 10)


def test_a_later_annotator_builds_on_a_correction(listening):
    listening.plan(1, work="transcripts")
    listening.answer(text="tu bahut pagal hai")
    listening.plan()
    listening.answer("a", lambda item: item == ITEM and says(0), text="tu bahut pagal hai re")
    listening.run()
    assert listening.text(ITEM) == "tu bahut pagal hai re"


def test_comments_have_no_transcript(make_workspace):
    with pytest.raises(CurateError, match="no transcript"):
        Campaign(make_workspace("dravidian-sentiment"), 1).plan(work="transcripts")
