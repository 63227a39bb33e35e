import json

import pytest

import toxcurate as tc
from tests.datasets.importing.tables import rows
from toxcurate.datasets.rows import labelled_rows
from toxcurate.tables import write_table


def annotation(user, toxicity=None, *, at="10", by=None, **more):
    result = [{"from_name": "label", "value": {"choices": [toxicity]}}] if toxicity else []
    return {
        "completed_by": user,
        "updated_by": by or user,
        "result": result,
        "updated_at": f"2025-01-01T{at}:00:00Z",
    } | more


def test_label_studios_export_becomes_judgments_and_labels(curate, make_workspace, write):
    workspace = make_workspace("detoxy")

    def imported(*annotations):
        tasks = [
            {
                "data": {
                    "audio": f"/data/local-files/?d=my%20clips/{index}.wav",
                    "transcript": f"text {index}",
                },
                "annotations": given,
            }
            for index, given in enumerate(annotations)
        ]
        return curate(
            workspace, "import", "label-studio", write("export.json", json.dumps(tasks)), "--json", ok=None
        ).rows[0]

    assert "'rude' (1 answer)" in imported([annotation(1, "rude")])["detail"]
    agreed = [annotation(1, "Toxic"), annotation(2, "toxic"), annotation(3, "non_toxic")]
    doubtful = [annotation(1, "toxic"), annotation(2, "toxic", by=3), annotation(3, was_cancelled=True)]
    doubtful.append(annotation(4, "non-toxic"))
    row = imported(agreed, doubtful, [])
    assert [row[key] for key in ("added", "judgments", "labelled", "invalid", "skipped")] == [3, 7, 1, 1, 1]
    assert rows(workspace, "name", "toxicity") == [("my clips/0.wav", "toxic")]
    assert imported(agreed, doubtful, [])["status"] == "skipped"
    assert imported([annotation(1, "non-toxic", at="11"), *agreed[1:]])["judgments"] == 1
    assert imported(agreed)["judgments"] == 0
    assert rows(workspace, "toxicity") == [("non-toxic",)]


def test_the_real_label_studio_export(workspace, shared_data):
    label_map = {"low": "1", "medium": "1", "high": "2"}
    tc.import_(workspace, "label-studio", [shared_data / "label-studio-export.json"], label_map=label_map)
    assert rows(workspace, "severity", "sentiment") == [
        ("0", "neutral"),
        ("0", "positive"),
        ("1", "negative"),
        ("2", "negative"),
    ]
    assert labelled_rows(workspace).left_out == {"unresolved": 3, "unlabelled": 2}


SAID = {"ann": ["toxic", "non-toxic", "toxic"], "bo": ["toxic", "non-toxic", "non-toxic"]}
SAID["cy"] = ["non-toxic", "non-toxic", "non-toxic"]
MAJORITIES = [("0.wav", "toxic"), ("1.wav", "non-toxic"), ("2.wav", "non-toxic")]


def installation(write, person, *, changed=False):
    """Everyone is user 1 of their own installation, which gives each upload a prefix of its own."""
    hour, tasks = 10 + list(SAID).index(person), []
    for index, label in enumerate(SAID[person]):
        given = annotation(1, label, at=hour, created_at=f"2025-01-01T{hour}:00:00Z")
        given |= annotation(1, "toxic", at="20") if changed else {}
        tasks.append({"data": {"audio": f"/data/upload/1/{hour:08x}-{index}.wav"}, "annotations": [given]})
    return write(f"{person}.json", json.dumps(tasks))


def test_installations_are_told_apart_and_known_again(make_workspace, write):
    workspace = make_workspace("detoxy")

    def judgments(*paths):
        return [outcome.counts["judgments"] for outcome in tc.import_(workspace, "label-studio", paths)]

    assert judgments(installation(write, "ann")) == [3]
    assert judgments(*(installation(write, person) for person in ("cy", "ann", "bo"))) == [3, 0, 3]
    assert rows(workspace, "name", "toxicity") == MAJORITIES
    assert judgments(installation(write, "bo", changed=True)) == [2]
    assert judgments(installation(write, "bo")) == [0]
    assert rows(workspace, "name", "toxicity")[2] == ("2.wav", "toxic")
    assert workspace.db.execute("SELECT count(*) FROM annotators").fetchone()[0] == 3


def test_json_min_and_csv_need_no_recipe_and_are_one_project(curate, write, tmp_path):
    records = [
        {"id": index, "audio": f"{index}.wav", "annotator": user, "annotation_id": 3 * user + index}
        | {"lead_time": 2.5 + user, "updated_at": "2025-01-01T10:00:00Z", "Rude": label}
        for user, labels in enumerate(SAID.values(), 1)
        for index, label in enumerate(labels)
    ]
    write_table(tmp_path / "export.csv", list(records[0]), [list(record.values()) for record in records])
    files = write("min.json", json.dumps(records)), tmp_path / "export.csv"
    asked = curate("-w", tmp_path / "new", "import", *files, ok=False)
    assert asked.suggestion[-2:] == ["--label", "Rude"]
    done = curate(*asked.suggestion, "--json").rows
    assert [row["judgments"] for row in done] == [9, 0]
    with tc.Workspace(tmp_path / "new") as workspace:
        assert rows(workspace, "name", *workspace.recipe.task_names) == MAJORITIES


def test_a_form_that_asked_one_task_labels_that_task(workspace, write):
    given = annotation(1) | {"result": [{"from_name": "sentiment", "value": {"choices": ["neutral"]}}]}
    path = write("a.json", json.dumps([{"data": {"text": "so so"}, "annotations": [given]}]))
    tc.import_(workspace, "label-studio", path)
    assert rows(workspace, "sentiment", "severity") == [("neutral", None)]


def posts_export(write, name, order, hour):
    """JSON-MIN of one person's project, whose texts are under a key of its own."""
    tasks = [
        {"id": number, "annotation_id": number, "annotator": 1, "updated_at": f"2025-01-01T{hour}:00:00Z"}
        | {"said": f"post {post}", "tone": "rude" if post % 2 else "kind"}
        for number, post in enumerate(order, 1)
    ]
    return write(name, json.dumps(tasks))


def test_projects_that_number_their_tasks_apart_are_joined_by_content_under_any_key(write):
    files = [posts_export(write, "a.json", range(8), 10), posts_export(write, "b.json", range(7, -1, -1), 11)]
    with pytest.raises(tc.CurateError, match="--column text=said"):
        tc.annotate.agreement(files)
    (task,) = tc.annotate.agreement(files, "tone", columns={"text": "said"})
    assert (task.task, task.items, task.fleiss_kappa) == ("tone", 8, 1)


def test_the_texts_key_can_be_named(write, tmp_path):
    full = [{"data": {"said": "post 9"}, "annotations": [annotation(1, "rude")]}]
    flat, nested = posts_export(write, "a.json", range(2), 10), write("full.json", json.dumps(full))
    tc.import_(tmp_path / "new", "table", flat, text="said", labels="tone")
    with tc.Workspace(tmp_path / "new") as workspace:
        tc.import_(workspace, "table", nested)  # the recipe has kept the key
        assert rows(workspace, "text", "tone") == [("post 0", "kind"), ("post 1", "rude"), ("post 9", "rude")]


def with_parts(*parts):
    """One task, on which two people agree. Each part is a control's name, its kind and its values."""
    result = [{"from_name": name, "value": {kind: values}} for name, kind, values in parts]
    return {
        "data": {"text": "you fool", "topic": "sport"},
        "annotations": [annotation(n) | {"result": result} for n in (1, 2)],
    }


@pytest.mark.parametrize(
    ("box", "options", "text"),
    [
        ("context", {}, "you fool"),
        ("notes_text", {}, "you fool"),
        ("transcript", {}, "you fools"),
        ("transcript_fix", {}, "you fools"),
        ("mend", {"columns": {"correction": "mend"}}, "you fools"),
    ],
)
def test_only_a_box_for_corrections_changes_the_text(make_workspace, write, box, options, text):
    workspace, task = (
        make_workspace("detoxy"),
        with_parts(("label", "choices", ["toxic"]), (box, "text", ["you fools"])),
    )
    (outcome,) = tc.import_(workspace, "table", write("a.json", json.dumps([task])), keep="topic", **options)
    assert outcome.columns[box] == ("ignored" if text == "you fool" else "correction")
    assert rows(workspace, "text", "_kept") == [(text, '{"topic":"sport"}')]


def test_a_missing_answer_leaves_the_annotations_others(workspace, write):
    task = with_parts(("severity", "choices", ["n.r."]), ("sentiment", "choices", ["negative"]))
    tc.import_(workspace, "table", write("a.json", json.dumps([task])), missing="n.r.")
    assert rows(workspace, "severity", "sentiment") == [(None, "negative")]


def test_a_question_that_the_form_hid_leaves_the_others(write, tmp_path):
    answers = [{"rude": "yes", "kind": "insult"}, {"rude": "yes", "kind": "threat"}, {"rude": "no"}]
    tasks = [
        with_parts(*((name, "choices", [value]) for name, value in own.items()))
        | {"data": {"text": f"post {n}"}}
        for n, own in enumerate(answers)
    ]
    tc.import_(tmp_path / "new", "table", write("a.json", json.dumps(tasks)))
    with tc.Workspace(tmp_path / "new") as workspace:
        assert rows(workspace, "rude", "kind") == [("no", None), ("yes", "insult"), ("yes", "threat")]


def test_notes_and_marked_words_in_a_flat_export_are_no_text_and_no_task(curate, write, tmp_path):
    flat = [
        {
            "id": n,
            "review": f"a post of kind {n}",
            "comment": f"note {user}",
            "tone": "ab"[n],
            "annotator": user,
        }
        | {"label": [{"start": 0, "end": 1, "text": "xy"[n], "labels": ["slur"]}]}
        | {"annotation_id": 2 * n + user, "updated_at": "2025-01-01T10:00:00Z"}
        for n in range(2)
        for user in (1, 2)
    ]
    asked = curate("-w", tmp_path / "new", "import", write("a.json", json.dumps(flat)), ok=False)
    curate(*curate(*asked.suggestion, ok=False).suggestion)
    with tc.Workspace(tmp_path / "new") as workspace:
        assert rows(workspace, "text", "tone") == [("a post of kind 0", "a"), ("a post of kind 1", "b")]


def test_other_commands_read_a_full_export(write):
    task = with_parts(("label", "choices", ["toxic"]))
    train, test = (write(f"{name}.json", json.dumps([task])) for name in ("train", "test"))
    assert tc.audit_files({"train": train, "test": test}).splits[0].exact_duplicates == 1
    unusual = write("b.json", json.dumps([task | {"data": {"review": "you fool"}}]))
    assert tc.annotate.agreement(unusual)[0].ratings == 2


def test_a_multiple_choice_is_refused_as_a_task(curate, make_workspace, write, tmp_path):
    path = write("a.json", json.dumps([with_parts(("toxicity", "choices", ["insult", "threat"]))]))
    for command in (
        ["-w", tmp_path / "new", "import"],
        [make_workspace("detoxy"), "import"],
        ["annotate", "agreement"],
    ):
        refused = curate(*command, path, ok=False)
        assert "toxicity has several labels in one answer" in refused.stdout + refused.stderr
    assert not (tmp_path / "new").exists()
