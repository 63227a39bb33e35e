"""The form in a real browser, used by keyboard as an annotator would."""

import re

from playwright.sync_api import expect

import toxcurate as tc
from tests.annotate.studio.builders import assign, judgments, make_items
from tests.annotate.studio.pages import PLAYED, labelling, log_in, photograph, press, ready, submit
from tests.command import configure
from toxcurate.annotate.campaign import send
from toxcurate.annotate.studio.accounts import create_account
from toxcurate.annotate.studio.pulling import pull
from toxcurate.datasets.reading import read_dataset
from toxcurate.workspace.queries.gold import save_gold


def test_three_annotators_label_by_keyboard_and_the_labels_are_exported(studio, browser, curate, tmp_path):
    workspace = studio.workspace
    texts = ["Yeh movie bilkul boring thi.", "तू तो <b>एकदम</b> बेवकूफ है $text", "Bahut accha kaam kiya."]
    items = [make_items(workspace, [text], f"keyboard-{n}", seconds=3)[0] for n, text in enumerate(texts)]
    keys = {"first": ["1 e", "2 e", "1 q"], "second": ["1 e", "2 e", "1 q"], "third": ["1 w", "3 e", "1 q"]}
    for name in keys:
        assign(workspace, name, items)
    send(workspace)
    for name, presses in keys.items():
        with labelling(browser, create_account(workspace, name)) as page:
            for text, two_keys in zip(texts, presses, strict=True):
                ready(page, text)
                page.wait_for_function(PLAYED)
                photograph(page, f"toxcmm-{texts.index(text)}")
                submit(page, f"{two_keys} Enter")

    (pulled,) = curate(workspace, "annotate", "pull", "--json").rows
    assert (pulled["answers"], pulled["invalid"], pulled["corrections"]) == (9, 0, 0)
    third = judgments(workspace, "third")[items[1]]
    assert third["answers"] == {"toxicity": "toxic", "severity": "2", "sentiment": "negative"}
    assert third["seconds"] > 0
    curate(workspace, "export", tmp_path / "dataset")
    rows = read_dataset(tmp_path / "dataset").rows.set_index("id").loc[items]
    assert rows[["toxicity", "severity", "sentiment"]].to_numpy().tolist() == [
        ["non-toxic", "0", "negative"],
        ["toxic", "1", "negative"],
        ["non-toxic", "0", "positive"],
    ]


def test_an_expert_reaches_everything_by_keyboard(studio, browser, make_workspace):
    workspace = studio.attach(make_workspace("detoxy"))
    texts = ["you are a full", "static", "no idea", "last"]
    items = make_items(workspace, texts, seconds=3)
    assign(workspace, "expert", items, "expert", "adjudication", note="toxic 1, <i>non-toxic</i> 1")
    send(workspace)
    with labelling(browser, create_account(workspace, "expert")) as page:
        expect(page.locator(".toxcurate-note")).to_have_text("toxic 1, <i>non-toxic</i> 1")
        page.wait_for_function("document.querySelector('audio').ended")
        press(page, "Space")
        page.wait_for_function("!document.querySelector('audio').paused")
        press(page, "?")
        expect(page.get_by_text("Content warning.")).to_be_visible()
        press(page, "Escape")
        expect(page.get_by_text("Content warning.")).to_be_hidden()
        press(page, "Enter")
        expect(page.get_by_text("Please answer:")).to_be_visible()
        press(page, "F2")
        expect(page.locator(".toxcurate_transcript textarea")).to_be_focused()
        press(page, "End Backspace Backspace Backspace o o l Enter F4")
        page.keyboard.type("1 insult, x 2?")
        press(page, "Enter 1")
        photograph(page, "detoxy")
        submit(page, "Enter")
        ready(page, "static")
        submit(page, "2 x Enter")
        ready(page, "no idea")
        press(page, "ArrowLeft")
        ready(page, "static")
        press(page, "ArrowLeft")
        ready(page, "you are a full")
        press(page, "F2")
        expect(page.locator(".toxcurate_transcript textarea")).to_be_focused()
        press(page, "End ! Enter")
        submit(page, "2 Enter")
        ready(page, "you are a full")
        press(page, "ArrowRight ArrowRight")
        ready(page, "no idea")
        submit(page, "Control+Space")
        ready(page, "last")
        page.get_by_text("Home").click()
        expect(page.get_by_text("1 item waiting")).to_be_visible()
        photograph(page, "start")

    pull(workspace)
    stored = judgments(workspace, "expert")
    assert [row["outcome"] for row in stored.values()] == ["answered", "bad-clip", "skipped"]
    first = stored[items[0]]
    assert (first["answers"], first["text"]) == ({"toxicity": "toxic"}, "you are a fool!")
    assert first["rationale"] == "1 insult, x 2?"


def test_every_feature_key_works_on_a_stock_server_with_uploaded_clips(stock_studio, browser, make_workspace):
    workspace = stock_studio.attach(make_workspace("mmob"))
    (item,) = make_items(workspace, [""], seconds=3)
    assign(workspace, "viewer", [item])
    send(workspace)
    features = workspace.recipe.features
    with labelling(browser, create_account(workspace, "viewer")) as page:
        page.wait_for_function(PLAYED)
        press(page, "2 q " + " ".join(box.hotkey for box in features[1:]))
        photograph(page, "mmob")
        added = [*(box.model_dump() for box in features), {"name": "new", "question": "New"}]
        send(configure(workspace, features=added))  # with the page open
        submit(page, "Control+Enter")
    pull(workspace)
    ticks = {box.name: "yes" for box in features} | {"anime": "no"}
    expected = {"video_class": "malicious", "audio_class": "benign", **ticks}
    assert judgments(workspace, "viewer")[item]["answers"] == expected


def test_a_users_own_comment_recipe_gets_keys_and_keeps_its_text(studio, browser, make_workspace, tmp_path):
    (tmp_path / "own.toml").write_text(
        """name = "own"
        unit = "comment"
        modalities = ["text"]
        guidelines = "Be <script>document.title = 'ran'</script> careful."
        features = [{ name = "spam", question = "Spam" }]
        [[tasks]]
        name = "cost"
        question = 'Is it "<b>" & $dear?'
        classes = ["$5, or less", "a < b & c"]
        """,
        encoding="utf-8",
    )
    workspace = studio.attach(make_workspace(tmp_path / "own.toml"))
    comment = "Padam vera level 🔥 <img src=x onerror=alert(1)> படம் அருமை"
    (item,) = make_items(workspace, [comment])
    assign(workspace, "reader", [item])
    send(workspace)
    with labelling(browser, create_account(workspace, "reader")) as page:
        ready(page, comment)
        expect(page.get_by_text(re.compile('Is it "<b>" & .[$].dear'))).to_be_visible()
        photograph(page, "comment")
        press(page, "3 Enter")
        expect(page.get_by_text("Please answer:")).to_be_visible()
        submit(page, "1 Enter")
    pull(workspace)
    assert judgments(workspace, "reader")[item]["answers"] == {"cost": "$5, or less", "spam": "yes"}


def test_a_page_shows_just_the_questions_that_apply(any_studio, browser, make_workspace):
    workspace = any_studio.attach(make_workspace())
    target = {"name": "target", "question": "Target?", "classes": ["one", "many, or all"]}
    group = {"name": "kind", "question": "Kind?", "classes": ["faith", "other"]}
    tasks = [task.model_dump(exclude_defaults=True) for task in workspace.recipe.tasks]
    tasks += [target | {"only_if": {"toxicity": "toxic"}}, group | {"only_if": {"target": "many, or all"}}]
    configure(workspace, tasks=tasks, features=[{"name": n, "question": n} for n in ("song", "shouting")])
    whole, late, transcript = make_items(workspace, ["whole", "late", "words"])
    assign(workspace, "one", [whole])
    assign(workspace, "one", [late], questions=["kind", "shouting"], positions=[1])
    assign(workspace, "one", [transcript], questions=[], positions=[2])
    send(workspace)
    with labelling(browser, create_account(workspace, "one")) as page:
        choices = page.locator(".toxcurate-question b:visible")
        for key, count in (("q", 9), ("2", 11), ("5", 13), ("1", 9)):
            press(page, key)
            expect(choices).to_have_count(count)
        submit(page, "Control+Enter")
        ready(page, "late")
        expect(choices).to_have_text(["faith", "other", "shouting", "Bad clip"])
        submit(page, "6 Control+Enter")
        ready(page, "words")
        expect(choices).to_have_text(["Bad clip"])
        page.fill(".toxcurate_transcript textarea", "worlds")
        page.locator('button[name="submit"]').click()
        expect(page.locator(".toxcurate-form")).to_be_hidden()
    pull(workspace)
    kind = {"toxicity": "non-toxic", "severity": "0", "sentiment": "positive", "song": "no", "shouting": "no"}
    assert [(row["answers"], row["text"]) for row in judgments(workspace, "one").values()] == [
        (kind, None),
        ({"kind": "faith", "shouting": "no"}, None),
        ({}, "worlds"),
    ]


def test_a_candidate_plays_their_feedback_behind_their_login(studio, browser, make_workspace):
    workspace = studio.attach(make_workspace("detoxy"))
    configure(workspace, annotation={"qualification_phases": 2, "phase_items": 10, "pause_after_phase": True})
    for item in make_items(workspace, 20, "taken"):
        save_gold(workspace, item, {"toxicity": "toxic"}, "An insult.", "table")
    login, _ = tc.annotate.add(workspace, ["wrong", "right"], "candidate")
    tc.annotate.sync(workspace)
    studio.answer(workspace, "wrong", {"toxicity": "non-toxic"})
    studio.answer(workspace, "right", {"toxicity": "toxic"})
    tc.annotate.sync(workspace)
    page, address = browser.new_page(), f"{studio.url}/toxcurate/feedback"
    page.goto(address)
    log_in(page, login)
    page.get_by_text("Read the feedback").click()
    expect(page.get_by_text("An insult.")).to_have_count(10)
    expect(page.locator("audio:visible")).to_have_count(10)
    page.evaluate("document.querySelector('audio').play()")
    page.wait_for_function("document.querySelector('audio').currentTime > 0")
    photograph(page, "feedback")
    tc.forget(workspace, "taken")
    page.reload()
    expect(page.get_by_text("taken says")).to_have_count(0)
    page.close()
