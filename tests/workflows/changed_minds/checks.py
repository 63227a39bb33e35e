"""What always holds: of a workspace after every step, and of every export."""

import re
from collections import Counter

import toxcurate as tc
from tests.media import RATE, decode_sound
from tests.workflows.changed_minds.model import BOX, EXPERT, HOLD, first_names, letters
from tests.workflows.changed_minds.recordings import words_in
from toxcurate.schemas.flags import DISPUTED_TRANSCRIPT, is_held_from_export

_NEAR_SECONDS = 1.5  # A redaction may silence the pauses around its words, but nothing further off.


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


def check_texts(workspace, items, memory, recordings):
    stored = set(map(tuple, workspace.db.execute("SELECT item, text FROM corrections")))
    assert memory.typed_by_curator <= stored
    given = memory.typed_by_curator | memory.inherited
    for item, row in items.items():
        assert row["raw_text"] in recordings[row["stretch"].recording].text, "raw_text is not the machine's"
        assert row["text"] == memory.final_texts.get(item, row["text"]), item
        heard = memory.heard(item)
        if row["text"] != row["raw_text"] and (item, row["text"]) not in given:
            backers = {said.person for said in heard if said.wording == letters(row["text"])}
            assert len(backers) > 1 or EXPERT in backers, ("one annotator changed a text alone", row, heard)
        if heard and item not in dict(given):
            _check_what_was_heard(row, heard)


def _check_what_was_heard(row, heard):
    """An expert's word is taken, and so is what two annotators agree on. A lone change is flagged."""
    text, typed = letters(row["text"]), {said.wording for said in heard if said.text}
    rulings = [said for said in heard if said.person == EXPERT]
    if rulings:
        assert text in {said.wording for said in rulings}, ("the expert was overruled", row, heard)
        return
    if change := lone_change(row, heard):
        assert DISPUTED_TRANSCRIPT in row["flags"], ("a lone change is not flagged", row, change)
    # These are all who typed or were shown the only change, or else the last two to speak.
    agreeing = [said for said in heard if said.wording in typed] if len(typed) == 1 else heard[-2:]
    is_agreed = len({said.person for said in agreeing}) > 1 and len({said.wording for said in agreeing}) == 1
    if is_agreed and any(said.text for said in agreeing):
        assert text == agreeing[0].wording, ("what two agree on was not taken", row, heard)


def lone_change(row, heard):
    """The item's only typed text, if it is a change and nobody else has typed it or left it."""
    typed = [said for said in heard if said.text]
    if len(typed) != 1 or any(said.person == EXPERT for said in heard):
        return None
    backers = {said.person for said in heard if said.wording == typed[0].wording}
    return typed[0].text if len(backers) == 1 and typed[0].wording != letters(row["raw_text"]) else None


def check_inherited_text(row, memory):
    """A redrawn item has the machine's words, and over them only what has stood in its stretch."""
    earlier = [text for stretch, text in memory.corrected if stretch.shared_with(row["stretch"])]
    assert earlier or row["text"] == row["raw_text"], row
    assert set(words_in(row["text"])) <= set(words_in(" ".join([row["raw_text"], *earlier]))), row


def check_corrections_stay(before, made):
    """An item that takes in all the words of a corrected one has its correction, unless two overlap."""
    for old in before.values():
        sharing = [
            row for row in before.values() if set(row["raw_text"].split()) & set(old["raw_text"].split())
        ]
        if old["text"] != old["raw_text"] and len(sharing) == 1:
            for new in made:
                if old["raw_text"] in new["raw_text"]:
                    assert old["text"] in new["text"], ("a correction was lost", old, new)


def holds_over(row, holds, recordings):
    """The holds that have some of the item's speech. One that shares only a pause may hold it or not."""
    recording = recordings[row["stretch"].recording]
    shared = {hold: hold.shared_with(row["stretch"]) for hold in holds}
    return {hold for hold, part in shared.items() if part and recording.has_speech(part.start, part.end)}


def check_holds(items, lasting, recordings):
    for row in items.values():
        if HOLD in row["flags"]:
            is_covered = any(hold.shared_with(row["stretch"]) for hold in lasting.holds)
            assert is_covered or row["stretch"].recording in lasting.heirs, ("nothing holds it", row)
        else:
            assert not holds_over(row, lasting.holds, recordings), ("held speech is free", row, lasting.holds)


def check_paths(workspace, items):
    paths = [source["media"] for source in tc.list_sources(workspace)]
    paths += [row["audio"] for row in items.values()]
    assert all(path.startswith("media/") for path in paths if path)


def check_export(workspace, export, items, memory, form):
    """Returns its rows, by id."""
    rows = {row["id"]: row for row in tc.read_dataset(export.folder).rows.to_dict("records")}
    held = {item for item, row in items.items() if is_held_from_export(row["flags"])}
    assert len(rows) + sum(export.left_out.values()) == len(items)
    assert export.left_out.get("held by a flag", 0) == len(held)
    labelled = {item for item in items.keys() - held if memory.label(item, form.questions - {BOX})}
    withheld = sum(count for reason, count in export.left_out.items() if reason.startswith("withheld"))
    assert rows.keys() <= labelled and len(labelled) == len(rows) + withheld
    check_labels(rows, rows, memory, form)
    for item, row in rows.items():
        assert row.get("corrected", "no") == (
            "no" if items[item]["text"] == items[item]["raw_text"] else "yes"
        )
        if DISPUTED_TRANSCRIPT in items[item]["flags"]:
            assert row["doubtful_text"] == "yes"
    written = _all_text(export.folder)
    assert not [text for text in [*held, str(workspace.root.parent)] if text in written]
    return rows


def check_nothing_private(folder, rows, items, lasting, recordings):
    """No file has what is forgotten, held or redacted. Far from a redaction, a row is whole."""
    written = _all_text(folder)
    assert not [source for source in lasting.forgotten.values() if source in written]
    private = {word for redaction in lasting.redactions for word in redaction.words}
    for name in lasting.forgotten:
        private.update(word for word in words_in(recordings[name].text) if len(word) > 5)
    for hold in lasting.holds:
        said = recordings[hold.recording].words
        inside = [word for start, end, word in said if hold.start < start - 0.3 and end + 0.3 < hold.end]
        private.update(word for word in words_in(" ".join(inside)) if len(word) > 5)
    # A word after a full stop may be the decimals of a number.
    assert not private.intersection(re.findall(r"(?<![\w.])\w+", written.lower())), "private words got out"
    for item, row in rows.items():
        stretch, has_clip = items[item]["stretch"], isinstance(row.get("audio"), str)
        for redaction in lasting.redactions:
            if has_clip and redaction.place.recording == stretch.recording:
                _check_silence(row["audio"], stretch, recordings[stretch.recording].time_of(redaction.words))
        places = (redaction.place for redaction in lasting.redactions | lasting.maybe_lifted)
        if not any(_is_near(place, stretch) for place in places):
            assert row["text"] == items[item]["text"]
            assert row.get("raw_text", row["text"]) == items[item]["raw_text"]
            assert "withheld_clip" not in row.get("flags", ()), row


def _check_silence(clip, stretch, times):
    if times and times[0] < stretch.end and stretch.start < times[1]:
        first, last = (max(0, round((time - stretch.start) * RATE)) for time in times)
        assert not decode_sound(clip)[first:last].any(), ("redacted words can be heard", stretch, times)


def _is_near(one, other):
    gap = max(one.start, other.start) - min(one.end, other.end)
    return one.recording == other.recording and gap < _NEAR_SECONDS


def _all_text(folder):
    files = (path for path in folder.rglob("*.*") if path.suffix != ".wav")
    return "\n".join(path.read_text(encoding="utf-8") for path in files)
