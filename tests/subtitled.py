"""Media with subtitles beside it, which give items without running a speech model."""

import json

from tests.media import make_audio, make_video

CUES = (
    (0.5, 2.0, "Mera naam kya hai?"),
    (3.0, 4.5, "तुम बहुत अच्छे हो।"),
    (5.5, 7.5, "Yeh office nahi, ghar hai."),
)


def make_subtitled(path, cues=CUES, seed=0):
    make = make_video if path.suffix == ".mp4" else make_audio
    make(path, seconds=cues[-1][1] + 0.5, seed=seed)
    blocks = (f"00:{start:06.3f} --> 00:{end:06.3f}\n{text}\n" for start, end, text in cues)
    path.with_suffix(".vtt").write_text("\n".join(["WEBVTT\n", *blocks]), encoding="utf-8")
    return path


def send_out(workspace, item_id):
    workspace.db.execute("INSERT OR IGNORE INTO annotators (name) VALUES ('a')")
    assignment = workspace.db.execute("INSERT INTO assignments (item, annotator) VALUES (?, 'a')", (item_id,))
    workspace.db.execute(
        "INSERT INTO judgments (assignment, outcome) VALUES (?, 'skipped')", (assignment.lastrowid,)
    )


def vote(workspace, item_id, answers, texts=()):
    """Stores the answers of the annotators a, b and c, with any transcripts that they propose."""
    db = workspace.db
    db.execute("INSERT OR IGNORE INTO rounds (number, size, seats) VALUES (1, 100, 3)")
    db.executemany("INSERT OR IGNORE INTO annotators (name) VALUES (?)", "abc")
    for name, classes, text in zip("abc", answers, [*texts, None, None, None], strict=False):
        asked = db.execute("INSERT INTO assignments (item, annotator) VALUES (?, ?)", (item_id, name))
        db.execute(
            "INSERT INTO judgments (assignment, answers, text) VALUES (?, ?, ?)",
            (asked.lastrowid, json.dumps(workspace.recipe.complete(classes)), text),
        )
