"""Whatever is written, in whatever order, `status` gives the counts that plain Python makes."""

import json
import random
import sqlite3
from collections import Counter
from contextlib import suppress

import pytest

import toxcurate as tc
from toxcurate.files import digest
from toxcurate.schemas.flags import is_held
from toxcurate.workspace.queries.stage_runs import cut_settings, progress_of, transcription_settings

WRITES = [
    *["INSERT INTO sources (id, state, media, has_audio, duration) VALUES (:s, :state, :file, 1, :time)"] * 3,
    "UPDATE sources SET state = :state, media = :file, duration = :time WHERE id = :s",
    "UPDATE sources SET flags = :flags, has_audio = :mostly WHERE id = :s",
    "UPDATE sources SET kind = iif(:mostly, 'media', 'comments') WHERE id = :s",
    "DELETE FROM sources WHERE id = :s AND :rarely",
    *["INSERT OR REPLACE INTO stage_runs VALUES (:s, :stage, :key, :status, NULL, NULL, :counts)"] * 2,
    "UPDATE stage_runs SET key = :key WHERE source = :s AND stage = :stage",
    *["DELETE FROM stage_runs WHERE source = :s"] * 2,
    *[
        "INSERT OR IGNORE INTO items (id, source, origin, text, flags, audio, superseded) "
        "VALUES (:i, :s, :origin, :text, :flags, :clip, :rarely)"
    ]
    * 5,
    "UPDATE items SET flags = :flags WHERE id = :i",
    "UPDATE items SET video = :clip WHERE source = :s",
    "UPDATE items SET audio = :clip, flags = :flags, superseded = :rarely WHERE id = :i",
    "UPDATE items SET superseded = NOT superseded, origin = :origin WHERE id = :i",
    "UPDATE items SET source = :s WHERE id = :i",
    "UPDATE items SET text = :text WHERE id = :i",
    "DELETE FROM items WHERE id = :i",
    "INSERT INTO corrections (item, text, roman, author) VALUES (:i, :text, '', 'curator')",
    "INSERT INTO assignments (item, annotator, withdrawn) VALUES (:i, :name, :rarely)",
    "UPDATE assignments SET withdrawn = 1 WHERE item = :i",
    "DELETE FROM assignments WHERE item = :i",
    "INSERT INTO judgments (assignment, outcome) SELECT id, :outcome FROM assignments WHERE item = :i",
    "INSERT INTO stuck_items VALUES (:i)",
    "INSERT INTO gold (item, origin) VALUES (:i, 'table')",
    "DELETE FROM gold WHERE item = :i",
    "INSERT INTO labels VALUES (:i, '{}', '{}', :method, '{}') ON CONFLICT DO UPDATE SET method = :method",
    "DELETE FROM labels WHERE item = :i",
    "INSERT INTO item_states (item, state) VALUES (:i, :progress) "
    "ON CONFLICT DO UPDATE SET state = :progress",
    "DELETE FROM item_states WHERE item = :i",
    "INSERT INTO splits VALUES (:i, iif(:mostly, 'ours', 'published'), :split)",
    "DELETE FROM splits WHERE :rarely",
]


def values(rng, recipe):
    stage = rng.choice(["transcribe", "cut", "clips"])
    settings = (cut_settings if stage == "cut" else transcription_settings)(recipe)
    transcript = rng.choice([digest(1), digest(1), digest(2), *[""] * (stage == "cut")])
    choices = {
        "s": ["s1", "s2", "s3"],
        "i": [f"i{n}" for n in range(8)],
        "state": ["ready"] * 6 + ["failed", "filtered"],
        "file": ["a.wav"] * 6 + [None],
        "clip": ["b.wav", None],
        "time": [None, 0.1, 61.337],
        "mostly": [True] * 6 + [False],
        "rarely": [False] * 4 + [True],
        "flags": ["[]", '["stammer"]', '["music", "stammer"]', '["missing_media"]'],
        "key": [f"{settings}:{transcript}"] * 3 + [f"{digest(0)}:{transcript}"],
        "status": ["done", "done", "failed"],
        "counts": ["{}", '{"words": 7}'],
        "origin": ["cut", "table", "import"],
        "text": ["", "hello", "hello"],
        "name": ["Ann", "ann", "Ünal"],
        "outcome": ["answered", "withdrawn"],
        "method": ["majority", "imported"],
        "progress": ["labelled", "open", "bad-clip"],
        "split": ["train", "test"],
    }
    return {name: rng.choice(options) for name, options in choices.items()} | {"stage": stage}


def counted_directly(workspace):
    def rows(table):
        return workspace.db.execute(f"SELECT * FROM {table}").fetchall()

    def flags(records):
        return Counter(flag for record in records for flag in json.loads(record["flags"]))

    recipe, sources, items = workspace.recipe, rows("sources"), rows("current_items")
    runs = {(run["source"], run["stage"]): run for run in rows("stage_runs WHERE status != 'failed'")}
    to_transcribe, to_cut = set(), set()
    for source in rows("sources WHERE state = 'ready' AND kind = 'media' AND media IS NOT NULL"):
        heard, cut = (runs.get((source["id"], stage)) for stage in ("transcribe", "cut"))
        settings, _, transcript = (heard["key"] if heard else "").partition(":")
        precut = any(i["source"] == source["id"] and i["origin"] != "cut" for i in rows("items"))
        lacks_text = any(i["source"] == source["id"] and not i["text"] for i in items)
        needs_words = source["has_audio"] and (heard or not precut or lacks_text)
        if needs_words and settings != transcription_settings(recipe):
            to_transcribe.add(source["id"])
        if (heard or not needs_words) and (cut and cut["key"]) != f"{cut_settings(recipe)}:{transcript}":
            to_cut.add(source["id"])
    transcripts = [run for (_, stage), run in runs.items() if stage == "transcribe"]
    free = [item["id"] for item in items if not is_held(json.loads(item["flags"]))]
    taken = {
        r["item"]
        for table in ("assignments", "gold", "labels WHERE method = 'imported'")
        for r in rows(table)
    }
    answered = {row["assignment"] for row in rows("latest_judgments WHERE outcome != 'withdrawn'")}
    answerable = rows("assignments WHERE NOT withdrawn AND item NOT IN (SELECT item FROM stuck_items)")
    waiting = Counter(row["annotator"].title() for row in answerable if row["id"] not in answered)
    states = Counter(row["state"] for row in rows("item_states"))
    return {
        "sources": Counter(source["state"] for source in sources),
        "source_flags": flags(sources),
        "seconds": round(sum(source["duration"] or 0 for source in sources if source["media"]), 1),
        "transcribed": len(transcripts),
        "words": sum(json.loads(run["counts"]).get("words", 0) for run in transcripts),
        "to_transcribe": len(to_transcribe),
        "to_cut": len(to_cut),
        "items": len(items),
        "clips": sum(bool(item["video"] or item["audio"]) for item in items),
        "held": len(items) - len(free),
        "item_flags": flags(items),
        "labels": len(rows("labels JOIN current_items ON id = item")),
        "splits": Counter(row["split"] for row in rows("splits WHERE origin = 'ours'")),
        "unsent": len(set(free) - taken),
        "open_assignments": {name: waiting[name] for name in ("Ann", "Ünal")},
        "labelled": states["labelled"],
        "in_progress": states["open"],
        "bad_clips": states["bad-clip"],
    }, (to_transcribe, to_cut)


@pytest.mark.parametrize("seed", range(4))
def test_status_equals_direct_counts_after_every_write(workspace, seed):
    rng, db = random.Random(seed), workspace.db
    db.execute("BEGIN")
    db.execute("INSERT INTO annotators (name) VALUES ('Ann'), ('Ünal')")
    workspace.set_meta("forgetting", "")
    seen = set()
    for _ in range(700):
        write = rng.choice(WRITES)
        with suppress(sqlite3.IntegrityError):
            db.execute(write, values(rng, workspace.recipe))
        found, (expected, waiting) = tc.status(workspace), counted_directly(workspace)
        assert {name: (vars(found.campaign) | vars(found))[name] for name in expected} == expected, write
        progress = progress_of(workspace)
        assert {id for id in progress if progress[id].awaits_transcription} == waiting[0], write
        assert {id for id in progress if progress[id].awaits_cutting} == waiting[1], write
        seen.update(name for name, value in expected.items() if value)
    assert seen == expected.keys()
