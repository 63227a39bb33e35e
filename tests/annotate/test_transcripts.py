"""A changed transcript stands once a second person has typed it, or has heard it and left it."""

import random

import pytest

import toxcurate as tc
from tests.annotate.campaigns import TEAM, Campaign, says
from tests.command import configure
from toxcurate.annotate.people import dismiss, enrol
from toxcurate.curate.corrections import add_correction
from toxcurate.errors import CurateError

ITEM, HEARD = "i0000", "tu bahut bagal hai"
FIXED = "tu bahut pagal hai"
DISPUTED = ["disputed_transcript"]


def sent(workspace, **settings):
    campaign = Campaign(workspace, [HEARD], **settings)
    enrol(workspace, ["expert"], "expert")
    campaign.plan()
    return campaign


def typed(workspace, texts, answers=(0, 0, 0), *, in_turn=False):
    """With `in_turn`, a sync comes after each answer, so that the next person is shown what waits."""
    campaign = sent(workspace)
    for name, text, severity in zip(TEAM, texts, answers, strict=True):
        campaign.answer(name, says(severity), text=text)
        if in_turn:
            campaign.plan()
    campaign.plan()
    return campaign


def standing(campaign):
    """The item's text, whether it is flagged, the text that waits, and who has a page open."""
    waiting = [row["text"] for row in campaign.db.execute("SELECT text FROM waiting_transcripts")]
    asked = [row["annotator"] for row in campaign.open()]
    return campaign.text(ITEM), campaign.flags(ITEM) == DISPUTED, waiting, asked


@pytest.mark.parametrize(
    ("texts", "accepted"),
    [
        (["Quite other words.", "quite other words", None], "Quite other words."),
        (["2e", "quite other words", "quite other words"], "quite other words"),
        (["तू बेवकूफ़ नहीं है", "tu bewakoof nahi hai", "tu bewa koof nahin hai"], "tu bewakoof nahi hai"),
    ],
)
def test_a_correction_that_two_have_typed_is_accepted_once(workspace, texts, accepted):
    campaign = typed(workspace, texts)
    campaign.plan()
    assert standing(campaign) == (accepted, False, [], [])
    assert campaign.db.execute("SELECT count(*) FROM corrections").fetchone()[0] == 1


@pytest.mark.parametrize(
    ("texts", "accepted"),
    [
        ([FIXED, None, None], FIXED),
        ([None, FIXED, None], FIXED),
        ([FIXED, None, f"{FIXED}!"], f"{FIXED}!"),
        ([FIXED, f"{FIXED} re", None], f"{FIXED} re"),
        ([f"{HEARD}1w1w", HEARD, None], HEARD),
        ([None, f"{HEARD}1w1w", HEARD], HEARD),
    ],
)
def test_a_later_annotator_seconds_or_mends_a_change_at_no_cost(workspace, texts, accepted):
    campaign = typed(workspace, texts, in_turn=True)
    assert standing(campaign) == (accepted, False, [], [])
    assert campaign.db.execute("SELECT count(*) FROM assignments").fetchone()[0] == 3


@pytest.mark.parametrize("text", ["tu bahut hai", "tu bahut bagal nahi hai", f"{HEARD}1w1w", f"{HEARD}."])
@pytest.mark.parametrize("second_types", [None, HEARD])
def test_one_person_changes_nothing_until_a_second_has_heard_it(workspace, text, second_types):
    campaign = typed(workspace, [text, None, None])
    (page,) = campaign.open()
    assert standing(campaign) == (HEARD, True, [text], [page["annotator"]])
    assert (page["annotator"] in "bc", page["questions"], campaign.state.labelled) == (True, "[]", 1)
    campaign.answer(text=second_types)
    campaign.plan()
    assert standing(campaign) == (second_types or text, False, [], [])


def test_an_emptied_box_seconds_nothing(workspace):
    campaign = typed(workspace, [FIXED, "", ""], in_turn=True)
    assert standing(campaign) == (HEARD, True, [FIXED], ["expert"])


def test_nobody_seconds_themselves(workspace):
    campaign = sent(workspace, team="a", annotators=1)
    campaign.answer("a", says(0), text=FIXED)
    configure(workspace, features=[{"name": "loud", "question": "Loud?"}])
    campaign.plan()
    campaign.answer("a", {"loud": "yes"})
    campaign.plan()
    assert standing(campaign) == (HEARD, True, [FIXED], ["expert"])
    campaign.answer("expert", says(0))
    campaign.plan()
    assert standing(campaign) == (FIXED, False, [], [])


def test_a_change_that_nobody_leaves_alone_ends_with_an_expert(workspace):
    campaign = typed(workspace, ["try 0", None, None])
    for turn in range(1, 4):
        campaign.answer(text=f"try {turn}")
        campaign.plan()
    assert standing(campaign) == (HEARD, True, ["try 3"], ["expert"])


@pytest.mark.parametrize(
    "texts", [[FIXED, "tu bahut jahil hai", None], ["तू पागल है", "tu pagal nahi hai", None]]
)
def test_rival_changes_are_flagged_until_an_expert_hears_them(workspace, texts):
    campaign = typed(workspace, texts)
    assert standing(campaign) == (HEARD, True, [], ["expert"])
    (work,) = campaign.open("expert")
    assert work["questions"] == "[]"
    assert f"machine's transcript: {HEARD}" in work["note"] and f"from 1: {texts[0]}" in work["note"]
    campaign.answer("expert", says(2), text="the right way")
    campaign.plan()
    assert standing(campaign) == ("the right way", False, [], [])
    assert campaign.labels()[ITEM] == says(0, toxicity="non-toxic", method="majority")


def test_an_accepted_text_stays_while_a_further_change_waits(workspace):
    campaign = typed(workspace, [FIXED, None, "tu bahut hai"], in_turn=True)
    assert standing(campaign)[:3] == (FIXED, True, ["tu bahut hai"])
    campaign.answer(text=FIXED)
    campaign.plan()
    assert standing(campaign) == (FIXED, False, [], [])


@pytest.mark.parametrize("first", [None, FIXED])
def test_a_text_that_the_expert_left_alone_outlasts_later_edits(workspace, first):
    campaign = typed(workspace, [first, None, None], answers=(0, 1, 2))
    campaign.answer("expert", says(1))
    campaign.plan()
    for name in TEAM:
        campaign.change(name, ITEM, says(1), text="tu bahut jahil hai")
    campaign.plan()
    assert standing(campaign) == (first or HEARD, False, [], [])


@pytest.mark.parametrize("how", ["changed", "discarded"])
def test_a_correction_whose_author_is_gone_is_undone(workspace, how):
    campaign = typed(workspace, [FIXED, None, None], in_turn=True)
    if how == "changed":
        campaign.change("a", ITEM, says(0))
    else:
        dismiss(workspace, ["a"], discard=True)
    campaign.plan()
    assert standing(campaign) == (HEARD, False, [], [])


@pytest.mark.parametrize("texts", [[FIXED, None, None], [FIXED, "2e", None]])
def test_the_curators_later_text_stands_and_takes_back_the_pages_about_it(workspace, texts):
    campaign = typed(workspace, texts)
    assert campaign.open()
    add_correction(workspace, ITEM, "the curator's", "curator")
    campaign.plan()
    assert standing(campaign) == ("the curator's", False, [], [])


@pytest.mark.parametrize("seed", range(20))
def test_whatever_people_type_a_changed_text_has_two_people_behind_it(workspace, seed):
    chance, campaign = random.Random(seed), Campaign(workspace, [HEARD] * 4, team="abcd")
    campaign.plan()
    while campaign.open():
        page = chance.choice(campaign.open())
        outcome = chance.choice([says(0)] * 5 + ["skipped"])
        text = chance.choice([None, None, FIXED, "tu bahut hai", HEARD])
        campaign.answer(page["annotator"], {page["item"]: outcome}.get, text=text)
        if chance.random() < 0.6 or not campaign.open():
            campaign.plan()
    heard = """SELECT count(DISTINCT annotator) FROM latest_judgments JOIN studio_tasks USING (assignment)
        WHERE item = ? AND outcome = 'answered' AND coalesce(latest_judgments.text, studio_tasks.text) = ?"""
    for item in campaign.items:
        (people,) = campaign.db.execute(heard, (item, campaign.text(item))).fetchone()
        assert campaign.text(item) == HEARD or people >= 2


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
    listening.answer(text=FIXED)
    assert listening.plan(0).assigned == {"transcript": 4}
    listening.answer()
    assert listening.resolve() == {}
    state = listening.state
    assert (state.unsent, state.labelled, state.unresolved, state.round) == (10, 0, 0, None)
    work = [(person.answered, person.transcripts) for person in tc.annotate.quality(listening.workspace)]
    assert all(answered == transcripts for answered, transcripts in work) and any(map(sum, work))
    listening.plan(1, work="transcripts")
    assert [row["item"] for row in listening.open()] == ["i0006"]
    listening.answer()
    listening.run()
    assert len(listening.labels()) == 10
    assert [listening.text(item) for item in ("i0006", "i0007")] == [HEARD, "tu bahut pagal hai"]


def test_a_change_from_a_round_of_transcripts_is_confirmed_by_those_who_label_it(listening):
    listening.plan(2, work="transcripts")
    first, _ = (row["annotator"] for row in listening.open())
    listening.answer(first, text=FIXED)
    assert not listening.plan(work="items-when-corrected").assigned
    listening.answer(text=FIXED)
    assert listening.plan(work="items-when-corrected").assigned == {"random": 30}
    listening.run()
    assert [listening.text(item) for item in ("i0000", "i0009", "i0008")] == [FIXED, FIXED, HEARD]


def test_a_second_listener_holds_up_no_batch_of_labelling(workspace):
    campaign = Campaign(workspace, [HEARD] * 4, first_batch=2, largest_batch=2)
    campaign.plan()
    campaign.answer(["a", "b"])
    campaign.answer("c", text=FIXED)
    assert campaign.plan(work="items-when-corrected").assigned == {"transcript": 2, "random": 6}


def test_comments_have_no_transcript(make_workspace):
    with pytest.raises(CurateError, match="no transcript"):
        Campaign(make_workspace("dravidian-sentiment"), 1).plan(work="transcripts")


def test_a_change_stands_on_two_others_after_its_first_author_takes_it_back(workspace):
    campaign = sent(workspace)
    campaign.answer("a", says(0), text=f"{FIXED}.")
    campaign.plan()
    campaign.answer("b", says(0), text=FIXED)
    campaign.answer("c", says(0))
    campaign.plan()
    campaign.change("a", ITEM, says(0))
    campaign.plan()
    assert standing(campaign) == (FIXED, False, [], [])
