import json

import toxcurate as tc
from tests.datasets.importing.tables import rows
from toxcurate.datasets.rows import labelled_rows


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
