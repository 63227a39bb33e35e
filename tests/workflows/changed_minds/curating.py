"""What a curator does to a project: correcting, redrawing, holding, redacting, joining and parting."""

from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

from hypothesis.stateful import precondition

import toxcurate as tc
from tests.workflows.changed_minds import checks
from tests.workflows.changed_minds.model import HOLD, Edit, Redaction
from tests.workflows.changed_minds.project import Project, action, with_items
from tests.workflows.changed_minds.recordings import sentence, words_in
from toxcurate.schemas.flags import DISPUTED_TRANSCRIPT, DUPLICATE_RECORDING, HELD_ELSEWHERE

_REDRAWINGS = ("trim", "widen", "split", "merge", "drag")


class Table(NamedTuple):
    """An edit table, and what its reader saw."""

    rows: list[dict]
    items: dict[str, dict]
    holds: set[int]  # their numbers


class CuratedProject(Project):
    old_table = None

    def _table(self):
        rows = self._read_table(lambda path: tc.edit(self.workspace, out=path))
        return Table(rows, self.items(), {hold.number for hold in self.lasting.holds})

    def _apply(self, table, rows):
        """Applies `rows`, which are the table's with some cells changed, and notes what they meant."""
        before, holds, path = self.items(), set(self.lasting.holds), self._write_table(rows)
        summary = self._twice(tc.edit, apply=path, yes=True)
        written = {row["item"]: row for row in table.rows}
        changed = [(written[row["item"]], row) for row in rows if row["item"] in before]
        for old, new in changed:
            item, dropped = new["item"], set(old["flags"].split()) - set(new["flags"].split())
            if new["text"] != old["text"]:
                self._curator_types(item, new["text"])
            elif DISPUTED_TRANSCRIPT in dropped.intersection(before[item]["flags"]):
                self._curator_types(item, before[item]["text"])  # Clearing the flag vouches for the text.
            if HOLD in dropped and HOLD in before[item]["flags"]:
                self._lift(before[item]["stretch"], table.holds)
        for old, new in changed:
            if HOLD in new["flags"] and HOLD not in [*old["flags"].split(), *before[new["item"]]["flags"]]:
                self.lasting.holds.add(replace(before[new["item"]]["stretch"], number=next(self._numbers)))
        if summary.changes != "no change":
            self.memory.edits.append(
                Edit(path, before, self.lasting.holds - holds, holds - self.lasting.holds)
            )
        made = self._note_redrawn(before)
        checks.check_corrections_stay(before, made)
        self._count_dropped_answers(summary, before)
        return summary

    def _lift(self, stretch, seen):
        for hold in [hold for hold in self.lasting.holds if hold.number in seen]:
            self.lasting.holds.remove(hold)
            self.lasting.holds |= hold.without(stretch)

    def _note_redrawn(self, before):
        """Returns the items that are new, or back with the text of what had replaced them."""
        memory = self.memory
        made = [row for item, row in self.items().items() if item not in before]
        for row in made:
            memory.redrawn.add(row["id"])
            memory.final_texts.pop(row["id"], None)
            memory.coming_texts.pop(row["id"], None)
            if row["text"] != row["raw_text"] and not memory.heard(row["id"]):
                checks.check_inherited_text(row, memory)
            if any(stretch.shared_with(row["stretch"]) for stretch, _ in memory.corrected):
                memory.inherited.add((row["id"], row["text"]))
        return made

    def _count_dropped_answers(self, summary, before):
        """An edit that takes tasks off a server fetches their answers first, so that its cost is true."""
        if self.desk.is_server and (gone := before.keys() - self.items().keys()):
            self.sync(None)
            assert summary.answers_dropped == sum(len(self.memory.heard(item)) for item in gone)

    def _edit(self, change):
        """`change` alters the rows of a new table in place."""
        table = self._table()
        rows = deepcopy(table.rows)
        change(rows)
        return self._apply(table, rows)

    def _pick_row(self, rng, rows):
        """Half of the time it is one of the few rows that have something to lose."""
        items, memory, lasting = self.items(), self.memory, self.lasting
        places = [*lasting.holds, *(redaction.place for redaction in lasting.redactions)]
        places += [stretch for stretch, _ in memory.corrected]
        marked = [row for row in rows if any(at.shared_with(items[row["item"]]["stretch"]) for at in places)]
        return rng.choice(marked if marked and rng.random() < 0.5 else rows)

    def _corrected(self, rng, text):
        """The text with one word replaced, or all of them."""
        words, other = text.split(), sentence(next(self._numbers))
        if len(words) < 3 or rng.random() < 0.4:
            return other
        words[rng.randrange(len(words))] = other.split()[1]
        return " ".join(words)

    # Texts and spans

    @with_items
    @action
    def edit_text(self, rng):
        def change(rows):
            row = self._pick_row(rng, rows)
            row["text"] = self._corrected(rng, row["text"])

        assert self._edit(change).corrected == 1

    @with_items
    @action
    def edit_spans(self, rng, kind=None, item=None):
        table = self._table()
        rows = deepcopy(table.rows)
        scraped = [row for row in rows if row["source"] in self.memory.sources.values()]
        row = next(row for row in rows if row["item"] == item) if item else self._pick_row(rng, scraped)
        self._redraw(rng, rows, row, kind or rng.choice(_REDRAWINGS))
        try:
            self._apply(table, rows)
        except tc.CurateError as error:
            assert "no word times to divide it by" in str(error)
            assert self.items() == table.items

    def _redraw(self, rng, rows, row, kind):
        """Moves the row's edges, splits it, merges it with the next, or drags a neighbour over it."""
        start, end = float(row["start"]), float(row["end"])
        others = [other for other in rows if other["source"] == row["source"] and other is not row]
        nearest = min(others, key=lambda other: abs(float(other["start"]) - start), default=None)
        if kind == "trim" and end - start > 1:
            row["start"] = round(start + rng.choice([0.037, 0.253]), 3)
        elif kind == "widen" and start > 0.3:
            row["start"] = round(start - 0.253, 3)
        elif kind == "split" and end - start > 1.5:
            row["end"] = round((start + end) / 2, 3)
            rows.append(row | {"start": row["end"], "end": end})
        elif kind == "merge" and nearest:
            row["item"] += f" {nearest['item']}"
            row |= {"start": min(start, float(nearest["start"])), "end": max(end, float(nearest["end"]))}
            rows.remove(nearest)
        elif kind == "drag" and nearest:
            reach = (end - start) * rng.choice([0.47, 1]) - 0.013
            if float(nearest["start"]) < start:
                nearest["end"] = max(float(nearest["end"]), round(start + reach, 3))
            else:
                nearest["start"] = round(end - reach, 3)

    @with_items
    @action
    def round_in_a_spreadsheet(self, rng):
        digits = rng.choice([1, 2])

        def change(rows):
            for row in rows:
                row |= {edge: round(float(row[edge]), digits) for edge in ("start", "end")}

        assert self._edit(change).changes == "no change"

    @precondition(lambda self: self.memory.edits)
    @action
    def undo(self, rng):
        memory, edited = self.memory, self.items()
        summary = tc.edit(self.workspace, undo=True, yes=True)
        edit = memory.edits.pop()
        self.lasting.holds = self.lasting.holds - edit.held | edit.freed
        for row in self._note_redrawn(edited):
            if row["text"] == edit.before.get(row["id"], row)["text"]:
                memory.inherited.add((row["id"], row["text"]))
        for item, row in self.items().items():
            if row != edited.get(item):
                memory.final_texts.pop(item, None)
        self._count_dropped_answers(summary, edited)

    # Holds

    @with_items
    @action
    def hold(self, rng):
        def change(rows):
            row = self._pick_row(rng, rows)
            row["flags"] += f" {HOLD}"

        self._edit(change)

    @with_items
    @action
    def hold_and_drag_over(self, rng):
        self.hold(rng)
        if held := [row["id"] for row in self.cut_items() if HOLD in row["flags"]]:
            self.edit_spans(rng, "drag", rng.choice(held))

    @with_items
    @action
    def release(self, rng):
        """Clears some rows' flags. The same table may hold another row."""

        def change(rows):
            free = [row for row in rows if not row["flags"]]
            for row in rows:
                if rng.random() < 0.6:
                    row["flags"] = _cleared(row["flags"])
            if free and rng.random() < 0.5:
                self._pick_row(rng, free)["flags"] = HOLD

        self._edit(change)

    # Tables that come back late

    @with_items
    @action
    def put_a_table_aside(self, rng):
        """Someone else works on while it is away."""
        self.old_table = self._table()
        getattr(self, rng.choice(["hold", "edit_text"]))(rng)

    @precondition(lambda self: self.old_table)
    @action
    def apply_the_old_table(self, rng, kind=None):
        """Its reader changes one row, most often one whose item has changed meanwhile."""
        table, items, self.old_table = self.old_table, self.items(), None
        rows = [dict(row) for row in table.rows if row["item"] in items]
        if not rows:
            return
        shown = {item: [row["text"], row["flags"]] for item, row in table.items.items()}
        outdated = [
            row for row in rows if shown[row["item"]] != [items[row["item"]][k] for k in ("text", "flags")]
        ]
        row, kind = rng.choice(outdated or rows), kind or rng.choice(["text", "flags", "edge"])
        now = items[row["item"]]
        later_holds = [hold for hold in self.lasting.holds if hold.number not in table.holds]
        if kind == "text":
            is_outdated, row["text"] = row["text"] != now["text"], self._corrected(rng, row["text"])
        elif kind == "flags" and row["flags"] != _cleared(row["flags"]):
            is_outdated = bool(checks.holds_over(now, later_holds, self.recordings))
            row["flags"] = _cleared(row["flags"])
        else:
            is_outdated = False
            if row["source"] in self.memory.sources.values():
                self._redraw(rng, rows, row, "widen")
        try:
            self._apply(table, rows)
        except tc.CurateError as error:
            assert outdated or later_holds or "no word times" in str(error), error
            assert self.items() == items
            return
        assert not is_outdated or (kind == "flags" and HOLD in self.items()[row["item"]]["flags"])
        for item, after in self.items().items():
            assert item == row["item"] or after["text"] == items.get(item, after)["text"]

    @precondition(lambda self: self.memory.edits)
    @action
    def apply_a_table_again(self, rng):
        """A table that has been applied, and not undone, has nothing more to say."""
        items = self.items()
        try:
            summary = tc.edit(self.workspace, apply=rng.choice(self.memory.edits).table, yes=True)
            assert summary.changes == "no change"
        except tc.CurateError as error:
            assert "Nothing was changed" in str(error)
        assert self.items() == items

    # Redactions

    @with_items
    @action
    def redact(self, rng):
        """The word is one of the machine's, or one that a person typed for this stretch alone."""
        row = rng.choice(list(self.items().values()))
        words = [
            word for word in words_in(f"{row['text']} {row['raw_text']}") if len(word) > 9 and word.isalpha()
        ]
        if words:
            word = rng.choice(words)
            assert self._twice(tc.redact, row["id"], word)
            self.lasting.redactions.add(Redaction((word,), self._place_of(row)))

    def _place_of(self, row):
        """The item's stretch, and all of each sentence that it reaches into."""
        stretch = row["stretch"]
        cues = self.recordings[stretch.recording].cues
        edges = [
            edge
            for start, end, _ in cues
            if start < stretch.end and stretch.start < end
            for edge in (start, end)
        ]
        return replace(stretch, start=min([stretch.start, *edges]), end=max([stretch.end, *edges]))

    def _redacted_items(self):
        """Each redaction with each item whose text has its first word."""
        rows, redactions = self.items().values(), sorted(self.lasting.redactions, key=repr)
        return [
            (found, row) for found in redactions for row in rows if found.words[0] in words_in(row["text"])
        ]

    @precondition(lambda self: self._redacted_items())
    @action
    def lift_a_redaction(self, rng):
        lasting, (redaction, row) = self.lasting, rng.choice(self._redacted_items())
        lifted = tc.redact(self.workspace, row["id"], redaction.words[0], lift=True)
        lasting.redactions = {other for other in lasting.redactions if other.words != redaction.words}
        if len(lifted) > 1:
            others = {other for other in lasting.redactions if other.place.shared_with(row["stretch"])}
            lasting.redactions -= others
            lasting.maybe_lifted |= others

    @precondition(lambda self: self._redacted_items())
    @action
    def correct_away_and_move_an_edge(self, rng):
        redaction, redacted = rng.choice(self._redacted_items())

        def change(rows):
            (row,) = (row for row in rows if row["item"] == redacted["id"])
            kept = [word for word in row["text"].split() if set(words_in(word)).isdisjoint(redaction.words)]
            row["text"] = " ".join(kept) or sentence(next(self._numbers))

        self._edit(change)
        self._note_corrections(self.items())
        if redacted["source"] in self.memory.sources.values():
            self.edit_spans(rng, rng.choice(["trim", "widen"]), redacted["id"])

    # Joining and parting

    @precondition(lambda self: len(self.memory.sources) > 1)
    @action
    def join_or_part(self, rng, decision=None):
        sources, joined = self.memory.sources, self.lasting.joined
        name = rng.choice(sorted(sources))
        others = sorted(sources.keys() - {name})
        joins = (decision or rng.choice(["join", "part"])) == "join"
        other = rng.choice(others if joins else sorted(self._joined_to(name) - {name}) or others)
        result = (tc.join if joins else tc.part)(self.workspace, sources[name], sources[other])
        joined[frozenset([name, other])] = joins
        assert result.joined or other not in self._joined_to(name)
        if not any(self._is_copy(name, copy) for copy in sources):
            assert not any(
                DUPLICATE_RECORDING in row["flags"] for row in tc.list_items(self.workspace, sources[name])
            )


def _cleared(flags):
    """A cell of flags, with only the one that a curator cannot clear."""
    return HELD_ELSEWHERE if HELD_ELSEWHERE in flags else ""
