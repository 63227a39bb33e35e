"""An answer belongs to the form that it was given on."""

import json
from xml.etree.ElementTree import Element, SubElement, tostring

import pytest

from tests.annotate.studio.builders import assign, judgments, make_items, project_of, server_tasks
from tests.command import configure
from toxcurate.annotate.campaign import send
from toxcurate.annotate.studio.client import open_client
from toxcurate.annotate.studio.form import Answer, form_stamp, to_annotation
from toxcurate.annotate.studio.pulling import Pull, pull
from toxcurate.annotate.studio.scripted import annotator_session

MOOD = {"name": "mood", "question": "Mood?", "classes": ["good", "bad"]}
RENAMED = MOOD | {"classes": [{"name": "fine", "aliases": ["good"]}, {"name": "bad"}]}
IRONY = {"name": "irony", "question": "Irony?", "classes": ["no", "yes"]}
SPAM, LINK = ({"name": name, "question": name} for name in ("spam", "link"))
CHANGES = [
    {"tasks": [MOOD, IRONY], "features": [SPAM, LINK]},
    {"tasks": [RENAMED, IRONY], "guidelines": "Second"},
    {"tasks": [IRONY], "features": []},
]


@pytest.fixture
def moods(make_workspace, tmp_path):
    (tmp_path / "moods.toml").write_text(
        'name = "moods"\nunit = "comment"\nmodalities = ["text"]\nguidelines = "First"\n'
        'features = [{ name = "spam", question = "Spam" }]\n'
        'tasks = [{ name = "mood", question = "Mood?", classes = ["good", "bad"] }]\n',
        encoding="utf-8",
    )
    return make_workspace(tmp_path / "moods.toml")


def stored(workspace):
    """The outcome, answers and guidelines of each judgment that stands."""
    texts = dict(workspace.db.execute("SELECT version, text FROM guidelines").fetchall())
    rows = judgments(workspace, "one").values()
    return [(row["outcome"], row["answers"], texts[row["guideline_version"]]) for row in rows]


def test_answers_that_wait_or_come_from_an_open_page_outlive_any_change(any_studio, moods):
    items = make_items(any_studio.attach(moods), 5)
    assign(moods, "one", items)
    send(moods)
    any_studio.answer(moods, "one", {items[0]: {"mood": "good"}}.get)
    from_open_page = to_annotation(moods.recipe, Answer({"mood": "good"}), form_stamp(moods.recipe))
    tasks = server_tasks(moods, "one")
    with annotator_session(moods, "one") as page:
        for change, task in zip(CHANGES, tasks[1:], strict=False):
            send(configure(moods, **change))
            page.post(f"/api/tasks/{task['id']}/annotations/", from_open_page)
    any_studio.answer(moods, "one", {"irony": "yes"})
    pull(moods)
    first = ("answered", {"mood": "good", "spam": "no"}, "First")
    assert stored(moods) == [*[first] * 4, ("answered", {"irony": "yes"}, "Second")]


def test_a_script_answers_the_form_on_show_while_the_recipe_is_ahead(studio, moods):
    assign(moods, "one", make_items(studio.attach(moods), 1))
    send(moods)
    configure(moods, tasks=[RENAMED, IRONY], features=[SPAM, LINK])
    studio.answer(moods, "one", {"mood": "fine", "irony": "no", "link": "yes"})
    pull(moods)
    assert stored(moods) == [("answered", {"mood": "good", "spam": "no"}, "First")]


def test_an_answer_changed_on_a_newer_form_counts_under_its_first_stamp(studio, moods):
    assign(moods, "one", make_items(studio.attach(moods), 1))
    send(moods)
    changed = to_annotation(moods.recipe, Answer({"mood": "good", "irony": "yes"}), form_stamp(moods.recipe))
    send(configure(moods, **CHANGES[2]))
    with annotator_session(moods, "one") as page:
        page.post(f"/api/tasks/{server_tasks(moods, 'one')[0]['id']}/annotations/", changed)
    pull(moods)
    assert stored(moods) == [("answered", {"irony": "yes"}, "First")]


def test_only_what_an_assignment_asks_and_what_applies_is_stored(studio, moods):
    configure(moods, tasks=[MOOD, IRONY | {"only_if": {"mood": "bad"}}], features=[SPAM, LINK])
    whole, late, transcript = make_items(studio.attach(moods), 3)
    assign(moods, "one", [whole])
    assign(moods, "one", [late], questions=["irony", "link"])
    assign(moods, "one", [transcript], questions=[])
    send(moods)
    studio.answer(moods, "one", {"mood": "good", "irony": "yes", "spam": "yes"})
    assert pull(moods) == Pull(answers=3)
    assert [answers for _, answers, _ in stored(moods)] == [
        {"mood": "good", "spam": "yes", "link": "no"},
        {"irony": "yes", "link": "no"},
        {},
    ]


def test_a_form_from_before_stamps_is_read_from_its_xml(studio, moods):
    items = make_items(studio.attach(moods), 2)
    assign(moods, "one", items)
    send(moods)
    old_form = Element("View")
    SubElement(old_form, "Text", name="_subject", value="$text")
    for name, aliases in {"mood": ["good", "bad"], "_features": ["spam"], "_flag": ["bad-clip"]}.items():
        choices = SubElement(old_form, "Choices", name=name, toName="_subject")
        choices.extend([Element("Choice", value=alias, alias=alias) for alias in aliases])
    with open_client(moods) as client:
        settings = {"label_config": tostring(old_form, encoding="unicode")}
        client.call("PATCH", f"/api/projects/{project_of(moods, 'one')}/", json=settings)
    unstamped = to_annotation(moods.recipe, Answer({"mood": "good"}))
    with annotator_session(moods, "one") as page:
        for task in server_tasks(moods, "one"):
            page.post(f"/api/tasks/{task['id']}/annotations/", unstamped)
            send(configure(moods, tasks=[RENAMED, IRONY], features=[SPAM, LINK]))
    pull(moods)
    assert stored(moods) == [("answered", {"mood": "fine", "spam": "no"}, "First")] * 2


def test_answers_that_an_earlier_release_refused_for_a_change_count_again(studio, moods):
    items = make_items(studio.attach(moods), 4)
    assign(moods, "one", [*items, items[3]])
    refused = [{"mood": "bad"}, {"mood": "good", "spam": "yes"}, {"mood": "never a class"}, {"mood": "bad"}]
    add = "INSERT INTO judgments (assignment, outcome, answers, text) VALUES (?, ?, ?, 'heard')"
    moods.db.executemany(add, [(n, "invalid", json.dumps(given)) for n, given in enumerate(refused, 1)])
    moods.db.execute("INSERT INTO misjudged_answers SELECT id FROM judgments")
    moods.db.execute(add, (5, "answered", '{"mood": "fine", "irony": "no"}'))
    configure(moods, tasks=[RENAMED, IRONY], features=[SPAM, LINK])
    assert (pull(moods), pull(moods)) == (Pull(answers=2), Pull())
    added = moods.db.execute("SELECT assignment, answers, text FROM judgments WHERE id > 5").fetchall()
    assert [(n, json.loads(answers), text) for n, answers, text in added] == [
        (1, {"mood": "bad"}, "heard"),
        (2, {"mood": "fine", "spam": "yes"}, "heard"),
    ]
