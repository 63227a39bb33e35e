"""The commands against a real Label Studio, with scripted annotators."""

import json
from types import SimpleNamespace

import pytest

from tests.annotate.campaigns import Campaign, contrary, says, truth
from tests.annotate.studio.builders import make_items
from tests.command import configure
from tests.effort import database_steps
from toxcurate.annotate import campaign as commands
from toxcurate.annotate.state import campaign_state
from toxcurate.annotate.studio.scripted import Answer


@pytest.fixture
def annotate(curate, workspace):
    return lambda *arguments, **options: curate(workspace, "annotate", *arguments, "--json", **options).rows


def test_the_simple_path_with_real_clips(studio, workspace, annotate):
    items = make_items(studio.attach(workspace), 3)
    assert [login["name"] for login in annotate("add", "a", "b", "c")] == ["a", "b", "c"]
    assert [annotate("push")[0]["sent"] for _ in range(2)] == [9, 0]
    for name in "abc":
        studio.answer(workspace, name, says(2 if name == "c" else 1))
    annotate("pull")
    assert {row["item"]: row["severity"] for row in annotate("resolve")} == dict.fromkeys(items, "1")
    assert annotate("push")[0]["next_command"] == "curate export DIR"


def test_a_whole_campaign(studio, workspace, annotate, curate, tmp_path):
    configure(studio.attach(workspace), unit="comment", modalities=["text"])
    settings = {"first_batch": 10, "gate_min_items": 10, "qualification_phases": 2, "gold_share": 0.1}
    campaign = Campaign(workspace, 20, team=[], **settings)

    annotate("add", "a", "b", "c", "weak", "--role", "candidate")
    assert "there is none" in curate(workspace, "annotate", "qualify", ok=False).stderr
    annotate("gold", campaign.gold_table(campaign.items[:4]))
    for _ in range(2):
        assert {row["open"] for row in annotate("qualify")} == {2}
        for name in ("a", "b", "c", "weak"):
            studio.answer(workspace, name, contrary if name == "weak" else truth)
    (step,) = annotate("sync")
    assert (step["chosen"], len(step["feedback"])) == (["a", "b", "c"], 4)
    assert (step["round"], step["open_assignments"]) == (1, dict.fromkeys("abc", 11))

    for name in "abc":
        studio.answer(workspace, name, contrary if name == "c" else truth)
    (step,) = annotate("sync")
    (gate,) = step["failed_gates"]
    assert (gate["task"], gate["causes"]["annotators"][0]["annotator"], step["sent"]) == ("sentiment", "c", 0)
    annotate("release", "--note", "sentiment explained again")
    assert annotate("sync")[0]["new_items"] == 6

    assert annotate("remove", "c")[0]["taken_back"] == 7
    annotate("add", "d")
    annotate("add", "e", "--role", "expert")
    assert annotate("sync")[0]["sent"] == 6
    tied, mended, *_ = (row["item"] for row in campaign.open("d"))
    for severity, name in enumerate("abd"):
        special = {
            tied: truth(tied) | {"severity": str(severity)},
            mended: Answer(truth(mended), text="mended") if name != "d" else None,
        }
        studio.answer(workspace, name, lambda item, special=special: special.get(item) or truth(item))
    assert annotate("sync")[0]["assigned"] == {"adjudication": 1}
    studio.answer(workspace, "e", truth)
    (step,) = annotate("sync")
    assert (step["labelled"], step["unresolved"], step["next_command"]) == (20, 0, "curate export DIR")

    curate(workspace, "export", tmp_path / "out", "--format", "jsonl")
    lines = (
        line for path in (tmp_path / "out").rglob("*.jsonl") for line in path.read_text("utf-8").splitlines()
    )
    rows = {row["id"]: row for row in map(json.loads, lines)}
    assert {item: {task: row[task] for task in truth(item)} for item, row in rows.items()} == {
        item: truth(item) for item in campaign.items
    }
    assert rows[mended]["text"] == "mended"


def test_transcripts_first_then_labels_a_new_task_and_a_doubt(studio, workspace, annotate, curate, tmp_path):
    worst, doubted = make_items(studio.attach(workspace), ["tu bagal hai", "you are kind"])
    workspace.db.execute("UPDATE items SET confidence = iif(id = ?, 0.2, 0.9)", (worst,))
    annotate("add", "a", "b", "c")
    annotate("add", "e", "--role", "expert")

    def everyone(answer):
        for name in "abce":
            studio.answer(workspace, name, answer)
        return annotate("sync")[0]

    assert annotate("push", "--transcripts", "--size", 1)[0]["assigned"] == {"transcript": 1}
    step = everyone(Answer(text="tu pagal hai"))
    assert (step["new_items"], step["labelled"]) == (2, 0)
    assert everyone(says(1))["labelled"] == 2

    tasks = workspace.recipe.model_dump(mode="json", exclude_none=True)["tasks"]
    configure(workspace, tasks=[*tasks, {"name": "joke", "question": "A joke?", "classes": ["no", "yes"]}])
    (step,) = annotate("sync")
    assert (step["assigned"], step["labelled"]) == ({"follow-up": 6}, 2)
    everyone(says(2, joke="yes"))

    (tmp_path / "doubted.csv").write_text(f"id\n{doubted}\nnothing\n")
    (step,) = annotate("refer", tmp_path / "doubted.csv", "--task", "toxicity", ok=False)
    assert (step["referred"], step["sent"], step["failures"][0]["subject"]) == ([doubted], 1, "nothing")
    everyone(says(0, "positive", joke="no"))

    curate(workspace, "export", tmp_path / "out", "--format", "jsonl")
    lines = (
        line for path in (tmp_path / "out").rglob("*.jsonl") for line in path.read_text("utf-8").splitlines()
    )
    columns = ("text", "toxicity", "severity", "sentiment", "joke")
    assert {row["id"]: [row[name] for name in columns] for row in map(json.loads, lines)} == {
        worst: ["tu pagal hai", "toxic", "1", "neutral", "yes"],
        doubted: ["you are kind", "non-toxic", "0", "neutral", "yes"],
    }


def test_a_clip_that_cannot_be_made_fails_the_push_and_stops_nothing_else(studio, workspace, annotate):
    make_items(studio.attach(workspace), 2)
    (broken,) = make_items(workspace, 1, source="broken")
    media = workspace.path("media/sources/broken/a.mp4")
    moved = media.rename(media.with_name("away.mp4"))
    configure(workspace, annotation={"annotators": 1})
    annotate("add", "a")
    (step,) = annotate("push", ok=False)
    assert ([failure["subject"] for failure in step["failures"]], step["open_assignments"]) == (
        [broken],
        {"a": 2},
    )
    moved.rename(media)
    assert annotate("push")[0]["open_assignments"] == {"a": 3}


def test_watching_outlives_a_fault_reads_new_settings_and_prints_only_changes(
    studio, workspace, curate, monkeypatch
):
    configure(studio.attach(workspace), unit="comment", modalities=["text"])
    Campaign(workspace, 3, team="a", annotators=1, daily_cap=1)
    path = workspace.path("curate.toml")
    text = path.read_text(encoding="utf-8")
    edits = [text, "half-saved [", "half-saved [", text.replace("daily_cap = 1", "daily_cap = 3")]

    def pause(_):
        if not edits:
            raise KeyboardInterrupt
        path.write_text(edits.pop(0), encoding="utf-8")

    monkeypatch.setattr(commands, "time", SimpleNamespace(sleep=pause))
    result = curate(workspace, "annotate", "sync", "--watch", "--json")
    assert [step["sent"] for step in result.rows] == [1, 2]
    assert result.stderr.count("not valid TOML") == 1


def test_experts_make_gold_on_the_form_and_no_round_starts_meanwhile(studio, workspace, annotate):
    configure(studio.attach(workspace), unit="comment", modalities=["text"])
    Campaign(workspace, 5)
    annotate("add", "x", "--role", "expert")
    assert annotate("gold", "--sample", "--size", 2)[0]["assigned"] == {"gold-setting": 2}
    studio.answer(workspace, "x", lambda item: Answer(truth(item), rationale="by its tone"))
    annotate("pull")
    rows = annotate("gold")
    assert [(row["severity"], row["rationale"]) for row in rows] == [
        (truth(row["item"])["severity"], "by its tone") for row in rows
    ]
    assert len(rows) == 2


def test_nothing_is_recorded_without_a_server(curate, workspace):
    assert "annotate add" in curate(workspace, "annotate", "push", ok=False).stderr
    assert "annotate serve" in curate(workspace, "annotate", "add", "a", ok=False).stderr
    campaign = Campaign(workspace, 3)
    assert "annotate serve" in curate(workspace, "annotate", "push", ok=False).stderr
    assert campaign.open() == []
    assert "The campaign has: a, b, c" in curate(workspace, "annotate", "remove", "z", ok=False).stderr


def test_a_sync_with_the_server_does_no_more_work_after_a_long_campaign(studio, make_workspace):
    def steps(labelled):
        workspace = configure(studio.attach(make_workspace()), unit="comment", modalities=["text"])
        campaign = Campaign(workspace, labelled, "a", annotators=1, first_batch=labelled, daily_cap=1000)
        campaign.configure(largest_batch=labelled)
        campaign.plan()
        campaign.answer("a", submitted_at="2020-01-01T00:00:00Z")
        workspace.db.execute("UPDATE studio_tasks SET answered_at = '2020'")
        campaign.add_items(10)
        commands.add_people(workspace, ["a"])
        commands.push(workspace, 2)
        commands.sync(workspace)
        # A sync ends by reporting the campaign's state, which counts the items directly.
        idle = database_steps(workspace, commands.sync) - database_steps(workspace, campaign_state)
        studio.answer(workspace, "a", says(1))
        return idle, database_steps(workspace, commands.pull_answers)

    for short, long in zip(steps(30), steps(900), strict=True):
        assert long < 1.1 * short
