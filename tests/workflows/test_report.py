import random
import re
import shutil

import pytest

import toxcurate as tc
from tests.annotate.campaigns import Campaign, contrary, says, truth
from tests.datasets.synthetic import add_video
from toxcurate.annotate.people import enrol
from toxcurate.annotate.votes import independent_votes
from toxcurate.schemas.records import Item, Outcome, Source
from toxcurate.workflows.report import class_balance, task_reports, write_report
from toxcurate.workflows.report_funnel import funnel
from toxcurate.workspace.queries.items import add_items
from toxcurate.workspace.queries.sources import save_sources
from toxcurate.workspace.queries.stage_runs import TRANSCRIBE, record_run

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def campaign(workspace):
    """One batch of 27 items, in which the third annotator always differs on sentiment."""
    campaign = Campaign(workspace, [f"{MARKUP} call 9876543210"] + ["ठीक है"] * 26, team=("a", "b", MARKUP))
    workspace.db.execute("UPDATE sources SET title = ?", (MARKUP,))
    campaign.plan()
    campaign.answer(["a", "b"], truth, submitted_at="2026-03-01T10:00:00Z")
    campaign.answer(MARKUP, contrary, submitted_at="2026-03-03T10:00:00Z")
    campaign.plan()
    return campaign


def render_report(workspace):
    return write_report(workspace).read_text(encoding="utf-8")


def test_the_funnel_accounts_for_every_source_and_item(workspace):
    campaign = Campaign(workspace, 6, first_batch=4)
    add_items(workspace, [Item("held", "source", "cut", 90, 94, flags=("stammer", "loop", "mostly_english"))])
    media = {"media": "a.mp4", "has_audio": True}
    save_sources(
        workspace,
        [
            Source("gone", state="unavailable", reason="private"),
            Source("broken", **media),
            Source("new", **media),
            Source("silent", flags=("no_speech",)),
        ],
    )
    record_run(workspace, TRANSCRIBE, "", Outcome("broken", "failed", "unreadable"))
    campaign.plan()
    agreed, tied, bad, _ = (row["item"] for row in campaign.open("a"))
    for severity, name in enumerate("abc"):
        campaign.answer(name, {agreed: says(0), tied: says(severity), bad: "bad-clip"}.get)
    campaign.resolve()
    stages = [
        (s.count, {loss.reason: (loss.count, loss.waiting) for loss in s.losses}) for s in funnel(workspace)
    ]
    assert stages == [
        (5, {"unavailable: private": (1, False)}),
        (
            4,
            {
                "transcribe failed: unreadable": (1, False),
                "not transcribed yet": (1, True),
                "gave no item: no_speech": (1, False),
            },
        ),
        (1, {}),
        (7, {"flagged: loop, mostly_english": (1, False), "not sent out yet": (2, True)}),
        (
            4,
            {"marked as a bad clip": (1, False), "with annotators": (1, True)},
        ),
        (2, {}),  # The tied item has a label on its other tasks.
    ]
    assert "no label</span>" in render_report(workspace)


def test_a_held_item_is_not_among_the_disputes(workspace):
    campaign = Campaign(workspace, ["my secret diagnosis", "a public remark"], team=("a", "b", "c"))
    campaign.plan()
    campaign.answer(["a", "b"], truth)
    campaign.answer("c", contrary)
    assert "my secret diagnosis" in render_report(workspace)
    workspace.db.execute("""UPDATE items SET flags = '["do_not_publish"]' WHERE text LIKE '%secret%'""")
    report = render_report(workspace)
    assert "a public remark" in report and "diagnosis" not in report


def test_balance_kappa_and_confusion(campaign):
    assert class_balance(campaign.workspace)["toxicity"] == {"non-toxic": 9, "toxic": 18}
    _, severity, sentiment = task_reports(campaign.workspace, independent_votes(campaign.workspace))
    assert [(b.agreement.fleiss_kappa, b.gate.verdict) for b in severity.batches] == [(1, "passed")]
    # One pair in three agrees, which is what chance gives with three even classes.
    assert sentiment.batches[0].agreement.fleiss_kappa == pytest.approx(0)
    assert sentiment.batches[0].gate.verdict == "failed"
    assert sentiment.confusion == [[18] * 3] * 3
    assert [pair.cohen_kappa for pair in sentiment.pairs] == pytest.approx([-0.5, -0.5, 1])


@pytest.mark.parametrize(
    "recipe", ["toxcmm", "mmob", "detoxy", "dravidian-sentiment", "dravidian-homophobia"]
)
def test_any_recipe_at_any_stage(make_workspace, curate, recipe):
    workspace = make_workspace(recipe)
    page = workspace.root / "report.html"
    assert curate(workspace, "report", "--json").rows == [{"report": str(page)}]
    assert "There are no labels yet" in page.read_text("utf-8")

    campaign = Campaign(workspace, 4)
    campaign.plan()
    same = {task.name: task.class_names[0] for task in workspace.recipe.tasks if task.asked}
    campaign.answer("a", same, seconds=None)
    assert "do not include the newest answers" in render_report(workspace)
    campaign.answer("b", same)
    campaign.plan()
    assert "Kappa is undefined" in render_report(workspace)
    assert not re.search(r"\b(nan|None)\b", render_report(workspace))


def test_scripted_annotators_are_declared(workspace):
    enrol(workspace, ["robot"], scripted=True)
    assert "programs, not people: robot" in render_report(workspace)


def test_out_is_a_page_or_a_folder_and_never_replaces_other_files(workspace, curate, tmp_path):
    curate(workspace, "report", "--out", tmp_path / "new" / "Week 1.HTML")
    assert (tmp_path / "new" / "Week 1.HTML").is_file()
    assert tc.report(workspace, tmp_path) == tmp_path / "report.html"
    recipe = workspace.root / "curate.toml"
    before = recipe.read_bytes()
    assert ".html" in curate(workspace, "report", "--out", recipe, ok=False).stderr
    assert recipe.read_bytes() == before
    assert tc.report(workspace, tmp_path) == tmp_path / "report.html"
    own = tmp_path / "index.html"
    own.write_bytes(b"<title>Our lab</title>")
    assert "not a report" in curate(workspace, "report", "--out", own, ok=False).stderr
    assert own.read_bytes() == b"<title>Our lab</title>"


@pytest.fixture(scope="module")
def phone():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 390, "height": 800}
        )


def test_in_a_browser_it_loads_nothing_and_text_stays_text(campaign, phone):
    address, requested = tc.report(campaign.workspace).as_uri(), []
    phone.on("request", lambda request: requested.append(request.url))
    phone.goto(address)
    assert requested == [address]
    assert phone.locator("img, script").count() == 0
    assert f"{MARKUP} call <phone>" in phone.inner_text("#disputes")
    assert phone.locator("#disputes tbody tr").count() == 20
    assert phone.locator("#kappa .mark.failed").count() == 1
    assert phone.locator("#pace rect title").all_text_contents() == ["2026-03-01: 54", "2026-03-03: 27"]
    assert phone.evaluate("document.documentElement.scrollWidth") == 390


def test_classes_have_their_titles_and_a_released_gate_its_note(campaign, phone):
    tc.annotate.release(campaign.workspace, f"{MARKUP} was retrained")
    phone.goto(tc.report(campaign.workspace).as_uri())
    assert [phone.locator(f"#kappa .mark.{verdict}").count() for verdict in ("failed", "released")] == [0, 1]
    assert f"Batch 1 was released: {MARKUP} was retrained" in phone.inner_text("#kappa")
    for section in ("#balance", "#confusion", "#disputes"):
        assert "Toxic, not severe" in phone.inner_text(section)


@pytest.mark.parametrize("recipe", ["toxcmm", "mmob", "dravidian-sentiment", "dravidian-homophobia"])
def test_on_a_phone_nothing_is_cut_off_or_too_small(make_workspace, phone, recipe):
    workspace, rng = make_workspace(recipe), random.Random(0)
    campaign = Campaign(workspace, 30, team=("a", "b", "an-annotator-with-a-very-long-name@example.org"))
    campaign.plan()
    asked = [task for task in workspace.recipe.tasks if task.asked]
    for day, (name,) in zip(
        ("01-01", "02-01", "03-01"),
        workspace.db.execute("SELECT name FROM annotators").fetchall(),
        strict=True,
    ):
        campaign.answer(
            name,
            lambda _: {task.name: rng.choice(task.class_names) for task in asked},
            submitted_at=f"2026-{day}T10:00:00Z",
        )
    campaign.plan()
    phone.goto(tc.report(workspace).as_uri())
    phone.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    scrolling = "all => all.filter(one => one.scrollWidth > one.clientWidth).map(one => one.innerText)"
    assert phone.locator("html, .card, td").evaluate_all(scrolling) == []
    labels = [label.bounding_box() for label in phone.locator("svg text").all()]
    assert labels and all(box["height"] >= 12 and 0 < box["x"] < 390 - box["width"] for box in labels)


def test_each_task_counts_its_own_labels(workspace):
    add_video(workspace, "video", [("one", {"sentiment": "neutral"}), ("two", says(2))])
    assert sum(class_balance(workspace)["severity"].values()) == 1
    assert re.search(r"<h3>sentiment\s+<span class=\"note\">2 labelled", render_report(workspace))
