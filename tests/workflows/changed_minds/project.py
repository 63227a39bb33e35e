"""A project's life as a state machine. Each rule is something that people do, through `tc`."""

import csv
import random
import shutil
from copy import deepcopy
from dataclasses import replace
from itertools import count

import tomlkit
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import toxcurate as tc
from tests.workflows.changed_minds import checks
from tests.workflows.changed_minds.desks import sent_tasks
from tests.workflows.changed_minds.model import (
    BOX,
    CLASSES,
    EXPERT,
    HOLD,
    STRAY,
    TEAM,
    Form,
    Memory,
    Statement,
)
from tests.workflows.changed_minds.recordings import Recogniser, sentence
from toxcurate.schemas.flags import DISPUTED_TRANSCRIPT, DUPLICATE_RECORDING

# Every rule takes one generator for its choices, so that a script can call the rules too.
action = rule(rng=st.integers(0, 10**6).map(random.Random))
with_items = precondition(lambda self: self.cut_items())

_RECIPE = {"name": "minds", "unit": "utterance", "modalities": ["audio", "text"], "language": "en"}
_ANNOTATION = {"selection": "random", "first_batch": 12, "gold_share": 0, "repeat_share": 0}
_SPLIT_SETTINGS = {
    "ratios": ([40, 20, 40], [80, 10, 10], [100, 0, 0], [20, 20, 60]),
    "seed": (0, 1),
    "group_by": ("video", "speaker"),
}
_RECORDS = ("items", "corrections", "assignments", "judgments", "labels", "gold", "recording_placements")


class Project(RuleBasedStateMachine):
    def __init__(self, folder, recordings, desk):
        super().__init__()
        self.folder, self.recordings, self.desk, self._numbers = folder, recordings, desk, count()
        self.memory, self.backup = Memory(), None
        self.form = self.shown_form = Form()
        self.split = {name: values[0] for name, values in _SPLIT_SETTINGS.items()}
        self.workspace = tc.init(folder / "workspace", "detoxy")
        self._open(self.workspace.root)
        desk.open(self.workspace)

    def teardown(self):
        self.workspace.close()
        shutil.rmtree(self.folder)

    def _open(self, root):
        """Writes curate.toml as the curator now wants it."""
        self.workspace.close()
        settings = _RECIPE | self.form.settings() | {"annotation": _ANNOTATION, "split": self.split}
        (root / "curate.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
        self.workspace = tc.Workspace(root)
        self.workspace.db.execute("PRAGMA synchronous = OFF")
        self.memory.resolved &= self.form.questions

    def _new_path(self, suffix=""):
        return self.folder / f"{next(self._numbers)}{suffix}"

    def _write_table(self, rows):
        with (path := self._new_path(".csv")).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list({column: None for row in rows for column in row}))
            writer.writeheader()
            writer.writerows(rows)
        return path

    def _read_table(self, write):
        write(path := self._new_path(".csv"))
        return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))

    def _records(self):
        rows = (self.workspace.db.execute(f"SELECT * FROM {table}") for table in _RECORDS)
        return [list(map(tuple, table)) for table in rows]

    def _twice(self, command, *arguments, **options):
        result, records = command(self.workspace, *arguments, **options), self._records()
        command(self.workspace, *arguments, **options)
        assert self._records() == records
        return result

    def items(self):
        return {row["id"]: row for row in tc.list_items(self.workspace)}

    def cut_items(self):
        return [row for row in self.items().values() if row["source"] in self.memory.sources.values()]

    def _talk_of(self, item):
        """An imported row whose file has not been scraped is known by its text."""
        for name, recording in self.recordings.items():
            texts = [text for *_, text in recording.cues]
            if self.memory.sources.get(name) == item["source"] or item["raw_text"] in texts:
                return recording.talk
        raise AssertionError(item)

    @invariant()
    def what_always_holds(self):
        items, labels = self.items(), {row["item"]: row for row in tc.list_labels(self.workspace)}
        checks.check_judgments(self.workspace, self.memory)
        checks.check_labels(labels, items, self.memory, self.form)
        checks.check_texts(self.workspace, items, self.memory)
        checks.check_paths(self.workspace, items)

    @initialize(rng=st.integers(0, 10**6).map(random.Random))
    def begin(self, rng):
        """Most faults need something to lose."""
        self.scrape(rng, rng.sample(sorted(self.recordings), 5))
        self.label_a_round(rng)

    # Collecting

    @action
    def scrape(self, rng, names=()):
        memory = self.memory
        for name in names or rng.sample(sorted(self.recordings), 2):
            recording, is_new = self.recordings[name], name not in memory.sources | memory.forgotten
            done = tc.run(self.workspace, recording.path, subtitles=is_new or None, clips=False)
            (scraped,) = (outcome for stage, outcome in done if stage == "scrape")
            assert scraped.status == ("done" if is_new else "skipped")
            if is_new:
                is_copy = recording.talk in {self.recordings[other].talk for other in memory.sources}
                assert (scraped.reason == "copy") == is_copy
                flags = [item["flags"] for item in tc.list_items(self.workspace, scraped.subject)]
                assert any(DUPLICATE_RECORDING in own for own in flags) == is_copy
                memory.sources[name] = scraped.subject

    @with_items
    @action
    def transcribe_again(self, rng):
        name = rng.choice(sorted(self.memory.sources))
        recogniser = Recogniser(self.recordings[name], rng.choice([0.05, 0.11, 0.17]))
        (outcome,) = self._twice(tc.transcribe, [self.memory.sources[name]], transcriber=recogniser)
        assert outcome.status != "failed"
        assert self.memory.held <= self.items().keys()

    @action
    def import_table(self, rng):
        name = rng.choice([name for name, recording in self.recordings.items() if recording.is_published])
        if name in self.memory.forgotten:
            return
        cues, label = self.recordings[name].cues, rng.choice(CLASSES["abuse"])
        rows = [{"file": name, "start": s, "end": e, "text": text, "abuse": label} for s, e, text in cues]
        (outcome,) = self._twice(tc.import_, "table", self._write_table(rows), labels="abuse")
        assert outcome.status != "failed", outcome
        items, talk = self.items(), self.recordings[name].talk
        query = "SELECT item FROM labels WHERE method = 'imported'"
        for (item,) in self.workspace.db.execute(query):
            if item in items and self._talk_of(items[item]) == talk:
                assert not self.memory.standing(item) or item in self.memory.imported
                self.memory.imported[item] = {"abuse": label}

    # Labelling

    @action
    def sync(self, rng):
        memory = self.memory
        known = {item for (item,) in self.workspace.db.execute("SELECT id FROM items")}
        due = [said for said in memory.waiting if said.item in known]
        self.desk.sync(self.workspace, due)
        self._twice(self.desk.sync, [])
        memory.waiting = [said for said in memory.waiting if said not in due]
        memory.pulled += due
        memory.final_texts, memory.coming_texts = memory.final_texts | memory.coming_texts, {}
        memory.resolved, self.shown_form = self.form.questions, self.form
        for task in sent_tasks(self.workspace, EXPERT):
            if task["is_open"]:
                settled = memory.label(task["item"], self.form.questions - {BOX})
                assert not settled.keys() & set(task["questions"]), task

    @action
    def answer(self, rng, people=None):
        """The answers wait on the server until the next sync."""
        answered = {said.key for said in self.memory.waiting}
        for person in people or rng.sample([*TEAM, EXPERT], 3):
            tasks = [
                t for t in sent_tasks(self.workspace, person) if t["is_open"] and t["key"] not in answered
            ]
            self._submit(rng, person, tasks, again=False)

    @action
    def change_answers(self, rng):
        person = rng.choice(TEAM)
        said = [*self.memory.pulled, *self.memory.waiting]
        tasks = sent_tasks(self.workspace, person)
        # A script finds a task on the server by its item.
        items = [task["item"] for task in tasks] if self.desk.is_server else []
        tasks = [t for t in tasks if items.count(t["item"]) < 2 and t["key"] in {s.key for s in said}]
        if self.desk.is_server:  # which keeps only the last of two answers that were not pulled
            tasks = [task for task in tasks if task["key"] not in {s.key for s in self.memory.waiting}]
        self._submit(rng, person, rng.sample(tasks, min(4, len(tasks))), again=True)

    @action
    def label_a_round(self, rng):
        self.sync(rng)
        self.answer(rng, [*TEAM, EXPERT])
        self.sync(rng)

    def _submit(self, rng, person, tasks, *, again):
        memory, form = self.memory, self.shown_form
        statements = [self._statement(rng, person, task, may_skip=not again) for task in tasks]
        # Submitting the same answer again says nothing new.
        earlier = {said.key: (said.classes, said.text) for said in [*memory.pulled, *memory.waiting]}
        statements = [said for said in statements if earlier.get(said.key) != (said.classes, said.text)]
        self.desk.submit(self.workspace, person, statements, form, again)
        memory.waiting += statements
        for said in statements:
            if person == EXPERT and said.text:
                memory.coming_texts[said.item] = said.text
            if person == EXPERT or (said.text and memory.final_texts.get(said.item) != _by_expert(said.item)):
                memory.final_texts.pop(said.item, None)

    def _statement(self, rng, person, task, *, may_skip):
        form, item = self.shown_form, task["item"]
        if may_skip and person != EXPERT and rng.random() < 0.07:
            return Statement(task["key"], item, person, None, None, form.guidelines)
        truth = random.Random(item)
        classes = {name: truth.choice(values) for name, values in CLASSES.items()}
        classes |= {name: rng.choice(values) for name, values in CLASSES.items() if rng.random() < 0.4}
        asked = form.questions if task["questions"] is None else form.questions & set(task["questions"])
        if "abuse" in asked and classes["abuse"] != "rude":
            asked -= {"target"}
        text = None
        if person == EXPERT:
            text = rng.choice([None, _by_expert(item)])
        elif truth.random() < 0.3:  # the transcript is wrong, and most people hear it
            text = rng.choice([None, sentence(item), sentence(item), sentence(item).replace(" ", "", 1)])
        elif person == TEAM[0] and rng.random() < 0.2:
            text = STRAY
        text = None if text == task["text"] else text
        classes = {name: value for name, value in classes.items() if name in asked}
        return Statement(task["key"], item, person, classes, text, form.guidelines)

    @with_items
    @action
    def gold_out_and_back(self, rng):
        memory, items = self.memory, self.items()
        rows = []
        if memory.gold.keys() & items.keys():
            rows = self._read_table(lambda path: tc.annotate.write_gold(self.workspace, path))
            self.sync(rng)  # so that the table may be out of date when it comes back
        if free := sorted(items.keys() - memory.imported.keys() - memory.gold.keys()):
            item, task = rng.choice(free), rng.choice(sorted(self.form.questions - {BOX, "target"}))
            memory.gold[item] = {task: rng.choice(CLASSES[task])}
            rows.append({"item": item} | memory.gold[item])
            if rng.random() < 0.5:
                rows[-1]["text"] = self._curator_types(item)
            self._twice(tc.annotate.read_gold, self._write_table(rows))

    def _curator_types(self, item, text=None):
        text = text or sentence(next(self._numbers))
        self.memory.typed_by_curator.add((item, text))
        self.memory.final_texts[item] = text
        self.memory.coming_texts.pop(item, None)
        return text

    # Changing the recipe

    @action
    def add_or_remove_a_question(self, rng, question=None):
        self.form = self.form.toggle(question or rng.choice([name for name in CLASSES if name != "abuse"]))
        self._open(self.workspace.root)

    @action
    def rename_a_class(self, rng):
        name = rng.choice([*CLASSES["abuse"], *CLASSES["mood"], *CLASSES["target"]])
        self.form = replace(self.form, renamed=self.form.renamed | {name})
        self._open(self.workspace.root)

    @action
    def change_guidelines(self, rng):
        self.form = replace(self.form, guidelines=f"Listen {next(self._numbers)} times.")
        self._open(self.workspace.root)

    @action
    def change_split_settings(self, rng, ratios=None):
        name = rng.choice(["ratios", *_SPLIT_SETTINGS])
        drawn = {name: rng.choice(_SPLIT_SETTINGS[name])}
        self.split |= {"ratios": list(map(int, ratios.split("/")))} if ratios else drawn
        self._open(self.workspace.root)
        self.export(rng)

    # Editing

    def _edit(self, change):
        """`change` alters the rows of the table in place."""
        before, rows = self.items(), self._read_table(lambda path: tc.edit(self.workspace, out=path))
        change(rows)
        summary = self._twice(tc.edit, apply=self._write_table(rows), yes=True)
        if summary.changes != "no change":
            self.memory.edits.append(before)
            self.memory.held &= self.items().keys()
        return summary

    @with_items
    @action
    def edit_text(self, rng):
        def change(rows):
            row = rng.choice(rows)
            row["text"] = self._curator_types(row["item"])

        assert self._edit(change).corrected == 1

    @with_items
    @action
    def hold_or_release(self, rng):
        def change(rows):
            flagged = [row for row in rows if row["flags"]]
            for row in flagged if rng.random() < 0.5 else ():
                if DISPUTED_TRANSCRIPT in row["flags"]:  # clearing it vouches for the text
                    self._curator_types(row["item"], row["text"])
                row["flags"] = ""
                self.memory.held.discard(row["item"])
            (row := rng.choice(rows))["flags"] += f" {HOLD}"
            self.memory.held.add(row["item"])

        self._edit(change)

    @with_items
    @action
    def edit_spans(self, rng):
        """Trims, splits or merges, in one recording."""
        source, kind = rng.choice(self.cut_items())["source"], rng.choice(["trim", "split", "merge"])

        def change(rows):
            own = [row for row in rows if row["source"] == source]
            first, start, end = own[0], float(own[0]["start"]), float(own[0]["end"])
            if kind == "merge" and own[1:]:
                first |= {"item": f"{first['item']} {own[1]['item']}", "end": own[1]["end"]}
                rows.remove(own[1])
            elif kind == "split" and end - start > 1.5:
                first["end"] = round((start + end) / 2, 3)
                rows.append(first | {"start": first["end"], "end": end})
            elif kind == "trim":
                for row in own:
                    row["start"] = round(float(row["start"]) + 0.037, 3)

        before = self.items()
        corrected = [row["text"] for row in before.values() if row["text"] != row["raw_text"]]
        try:
            self._edit(change)
        except tc.CurateError as error:
            assert "cannot be divided" in str(error)
        for item, row in self.items().items():
            if item not in before:  # A former item may be back, with the text of its pieces.
                self.memory.final_texts.pop(item, None)
                if row["text"] != row["raw_text"]:
                    self._curator_types(item, row["text"])
        texts = " ".join(row["text"] for row in self.items().values())
        assert kind == "split" or all(text in texts for text in corrected)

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
        tc.edit(self.workspace, undo=True, yes=True)
        before, after = memory.edits.pop(), self.items()
        memory.held = {item for item in after if HOLD in before.get(item, {}).get("flags", ())}
        for item, row in after.items():
            if row != edited.get(item):
                memory.final_texts.pop(item, None)

    # Sharing and keeping

    @action
    def export(self, rng):
        memory, folder = self.memory, self._new_path()
        try:
            (export,) = tc.export(self.workspace, folder, format="jsonl")
        except tc.CurateError as error:
            assert any(words in str(error) for words in ("o labelled item", "leaves no item")), error
            return
        memory.resolved, items = self.form.questions, self.items()
        rows = checks.check_export(self.workspace, export, items, memory, self.form)
        places = {
            (self._talk_of(items[i]), split) for i, split in zip(rows["id"], rows["split"], strict=True)
        }
        assert len(dict(places)) == len(places), "a recording lies in two splits"
        tested = memory.once_test[self.split["seed"]]
        tested |= {talk for talk, split in places if split == "test"}
        assert not {(talk, "train") for talk in tested} & places, "what was test is in train"
        if rng.random() < 0.3:
            sums, records = (folder / "SHA256SUMS").read_bytes(), self._records()
            tc.export(self.workspace, folder, format="jsonl")
            assert ((folder / "SHA256SUMS").read_bytes(), self._records()) == (sums, records)

    @action
    def back_up(self, rng):
        self.backup = tc.backup(self.workspace, self._new_path()).folder, deepcopy(self.memory)

    @precondition(lambda self: self.backup)
    @action
    def restore(self, rng):
        (folder, memory), later, self.backup = self.backup, self.memory, None
        self.workspace.path("media").rename(folder / "media")
        if self.desk.is_server:
            newer = [*later.pulled[len(memory.pulled) :], *later.waiting]
            # The server has only the last version of an answer that was changed.
            memory.waiting = list({said.key: said for said in newer}.values())
        self.memory, memory.resolved = memory, frozenset()
        self._open(folder)
        if self.desk.is_server and (lost := [n for n in later.sources if n not in memory.sources]):
            self.scrape(rng, lost)
        self.sync(rng)

    @precondition(lambda self: len(self.memory.sources) > 3)
    @action
    def forget(self, rng):
        memory, name = self.memory, rng.choice(sorted(self.memory.sources))
        source, recording = memory.sources.pop(name), self.recordings[name]
        items = {
            item for (item,) in self.workspace.db.execute("SELECT id FROM items WHERE source = ?", [source])
        }
        forgotten = tc.forget(self.workspace, source)
        assert not (self.desk.is_server and forgotten.unfinished)
        if self.backup:
            assert (self.backup[0] in forgotten.backups) == (name in self.backup[1].sources)
        self.backup, memory.forgotten[name] = None, source
        memory.forget(items)
        stored = b"".join(path.read_bytes() for path in self.workspace.root.glob("curate.db*"))
        assert not [text for *_, text in recording.cues if text.encode() in stored]
        # With the last of its copies, all knowledge of a sound goes.
        if recording.talk not in {self.recordings[other].talk for other in memory.sources}:
            for tested in memory.once_test.values():
                tested.discard(recording.talk)


def _by_expert(item):
    return sentence(f"{EXPERT} {item}")
