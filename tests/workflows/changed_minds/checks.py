"""What always holds: of a workspace after every step, and of every export."""

from collections import Counter

import toxcurate as tc
from tests.workflows.changed_minds.model import BOX, EXPERT, HOLD, STRAY, first_names
from toxcurate.schemas.flags import DISPUTED_TRANSCRIPT, is_held_from_export


def check_judgments(workspace, memory):
    """Every answer is stored as it was given, and with the guidelines that its page showed."""
    guidelines = dict(workspace.db.execute("SELECT version, text FROM guidelines").fetchall())
    stored, given = Counter(), Counter()
    for row in tc.list_judgments(workspace):
        answer = frozenset(first_names(row).items()), row["text"], guidelines[row["guideline_version"]]
        stored[row["item"], row["annotator"], answer if row["outcome"] == "answered" else row["outcome"]] += 1
    for said in memory.pulled:
        answer = frozenset((said.classes or {}).items()), said.text, said.guidelines
        given[said.item, said.person, "skipped" if said.classes is None else answer] += 1
    assert stored == given, (stored - given, given - stored)


def check_labels(labels, items, memory, form):
    """A label says what people said, and is there for as long as they say it."""
    for item in items:
        given, due = first_names(labels.get(item, {})), memory.label(item, form.questions)
        if given.get(BOX) == "not-sure":
            assert BOX not in due and any(BOX in (said.classes or ()) for said in memory.standing(item))
            del given[BOX]
        assert given.items() <= due.items(), item
        assert (due.keys() - {BOX}) & memory.resolved <= given.keys(), item


def check_texts(workspace, items, memory):
    stored = set(map(tuple, workspace.db.execute("SELECT item, text FROM corrections")))
    assert memory.typed_by_curator <= stored
    for item, row in items.items():
        typed = {said.text for said in memory.pulled if said.item == item} - {STRAY}
        assert row["text"] in {row["raw_text"], *typed} or (item, row["text"]) in memory.typed_by_curator
        assert row["text"] == memory.final_texts.get(item, row["text"]), item
        assert item not in memory.held or HOLD in row["flags"]


def check_paths(workspace, items):
    paths = [source["media"] for source in tc.list_sources(workspace)]
    paths += [row["audio"] for row in items.values()]
    assert all(path.startswith("media/") for path in paths if path)


def check_export(workspace, export, items, memory, form):
    """Returns its rows."""
    rows = tc.read_dataset(export.folder).rows
    by_id = {row["id"]: row for row in rows.to_dict("records")}
    held = {item for item, row in items.items() if is_held_from_export(row["flags"])}
    assert len(rows) + sum(export.left_out.values()) == len(items)
    assert export.left_out.get("held by a flag", 0) == len(held)
    labelled = {item for item in items.keys() - held if memory.label(item, form.questions - {BOX})}
    withheld = sum(count for reason, count in export.left_out.items() if reason.startswith("withheld"))
    assert by_id.keys() <= labelled and len(labelled) == len(rows) + withheld
    check_labels(by_id, by_id, memory, form)
    query = "SELECT item FROM open_assignments JOIN assignments USING (id)"
    busy = {item for (item,) in workspace.db.execute(query)}
    for item, row in by_id.items():
        assert row["text"] == items[item]["text"]
        assert row.get("corrected", "no") == ("no" if row["text"] == items[item]["raw_text"] else "yes")
        if DISPUTED_TRANSCRIPT in items[item]["flags"]:
            assert row["doubtful_text"] == "yes"
        if item not in busy:
            _check_proposals(row, memory)
    written = b"".join(path.read_bytes() for path in export.folder.rglob("*.*") if path.suffix != ".wav")
    unwanted = [*held, *memory.forgotten.values(), str(workspace.root.parent)]
    assert not [text for text in unwanted if text.encode() in written]
    return rows


def _check_proposals(row, memory):
    """Where annotators alone have spoken, a stray text is marked, and one that they agree on is taken."""
    heard = [said for said in memory.standing(row["id"]) if said.classes is not None]
    if any(said.person == EXPERT for said in heard) or row["id"] in dict(memory.typed_by_curator):
        return
    typed = {said.person: said.text.replace(" ", "") for said in heard if said.text}
    if set(typed.values()) == {STRAY} and row.get("corrected") != "yes":
        assert row.get("doubtful_text") == "yes"
    elif len(typed) > 1 and len(set(typed.values())) == 1:
        assert row["text"].replace(" ", "") in typed.values()
