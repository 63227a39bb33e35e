"""A project's life as a state machine. Each rule is something that people do, through `tc`."""

import csv
import random
import shutil
from collections import defaultdict
from copy import deepcopy
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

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
    STRAY,
    TEAM,
    Form,
    Lasting,
    Memory,
    Redaction,
    Statement,
    Stretch,
    letters,
)
from tests.workflows.changed_minds.recordings import DELAYS, Recogniser, sentence
from toxcurate.schemas.flags import DUPLICATE_RECORDING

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
_RECORDS = (
    "items",
    "corrections",
    "assignments",
    "judgments",
    "labels",
    "gold",
    "placements",
    "holds",
    "redactions",
)


class Backup(NamedTuple):
    folder: Path
    memory: Memory
    lasting: Lasting
    items: dict[str, set[str]]  # by recording


class Project(RuleBasedStateMachine):
    def __init__(self, folder, recordings, desk):
        super().__init__()
        self.folder, self.recordings, self.desk, self._numbers = folder, recordings, desk, count()
        self.memory, self.lasting, self.backup = Memory(), Lasting(), None
        self.lasting.redactions = {
            Redaction(recording.contact, Stretch(name, *recording.cues[1][:2]))
            for name, recording in recordings.items()
            if recording.contact
        }
        self.form = self.shown_form = Form()
        self.split = {name: values[0] for name, values in _SPLIT_SETTINGS.items()}
        self.cut = {}
        self.workspace = tc.init(folder / "workspace", "detoxy")
        self._open(self.workspace.root)
        desk.open(self.workspace)

    def teardown(self):
        self.workspace.close()
        shutil.rmtree(self.folder)

    def _open(self, root):
        """Writes curate.toml as the curator now wants it."""
        self.workspace.close()
        settings = (
            _RECIPE | self.form.settings() | {"annotation": _ANNOTATION, "split": self.split, "cut": self.cut}
        )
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
        return {row["id"]: row | {"stretch": self._stretch_of(row)} for row in tc.list_items(self.workspace)}

    def _all_items(self):
        """By recording, the ids of its items, with those that edits have replaced."""
        found = defaultdict(set)
        for row in self.workspace.db.execute("SELECT id, source, start, end, text AS raw_text FROM items"):
            found[self._stretch_of(row).recording].add(row["id"])
        return found

    def cut_items(self):
        return [row for row in self.items().values() if row["source"] in self.memory.sources.values()]

    def _stretch_of(self, item):
        """An imported row whose file has not been scraped is known by its text."""
        names = [name for name, source in self.memory.sources.items() if source == item["source"]]
        (name,) = names or [
            name for name in self.memory.tables if item["raw_text"] in self.recordings[name].text
        ]
        return Stretch(name, item["start"], item["end"])

    def _is_copy(self, name, other):
        is_parted = self.lasting.joined.get(frozenset([name, other])) is False
        return name != other and self.recordings[name].talk == self.recordings[other].talk and not is_parted

    def _joined_to(self, name):
        """The recordings that must share a split with this one, itself among them."""
        group = [name]
        for member in group:
            for other in self.memory.sources:
                by_hand = self.lasting.joined.get(frozenset([member, other]))
                if other not in group and (by_hand or self._is_copy(member, other)):
                    group.append(other)
        return set(group)

    @invariant()
    def what_always_holds(self):
        items, labels = self.items(), {row["item"]: row for row in tc.list_labels(self.workspace)}
        checks.check_judgments(self.workspace, self.memory)
        checks.check_labels(labels, items, self.memory, self.form)
        checks.check_texts(self.workspace, items, self.memory, self.recordings)
        checks.check_holds(items, self.lasting, self.recordings)
        checks.check_paths(self.workspace, items)
        self._note_corrections(items)

    def _note_corrections(self, items):
        changed = [row for row in items.values() if row["text"] != row["raw_text"]]
        self.memory.corrected.update((row["stretch"], row["text"]) for row in changed)

    @initialize(rng=st.integers(0, 10**6).map(random.Random))
    def begin(self, rng):
        """Most faults need something to lose."""
        self.scrape(rng, rng.sample(sorted(self.recordings), 5))
        self.label_a_round(rng)

    # Collecting

    @action
    def scrape(self, rng, names=()):
        memory, forgotten = self.memory, self.lasting.forgotten
        for name in names or rng.sample(sorted(self.recordings), 2):
            is_forgotten = name in forgotten or any(self._is_copy(name, other) for other in forgotten)
            is_new = name not in memory.sources and not is_forgotten
            done = tc.run(self.workspace, self.recordings[name].path, subtitles=is_new or None, clips=False)
            (scraped,) = (outcome for stage, outcome in done if stage == "scrape")
            assert scraped.status == ("done" if is_new else "skipped"), scraped
            assert (scraped.reason == "forgotten") == (is_forgotten and name not in memory.sources), scraped
            if is_new:
                is_copy = any(self._is_copy(name, other) for other in memory.sources)
                assert (scraped.reason == "copy") == is_copy
                flags = [item["flags"] for item in tc.list_items(self.workspace, scraped.subject)]
                assert any(DUPLICATE_RECORDING in own for own in flags) == is_copy
                memory.sources[name] = scraped.subject

    @with_items
    @action
    def transcribe_again(self, rng):
        name = rng.choice(sorted(self.memory.sources))
        recogniser = Recogniser(self.recordings[name], rng.choice(DELAYS))
        (outcome,) = self._twice(tc.transcribe, [self.memory.sources[name]], transcriber=recogniser)
        assert outcome.status != "failed"

    @with_items
    @action
    def cut_again(self, rng):
        self.cut = {"max_seconds": rng.choice([1.5, 4, 15])}
        self._open(self.workspace.root)
        assert all(outcome.status != "failed" for outcome in self._twice(tc.cut, clips=False))

    @action
    def import_table(self, rng, name=None, label=None):
        published = [name for name, recording in self.recordings.items() if recording.is_published]
        name, label = name or rng.choice(published), label or rng.choice(CLASSES["abuse"])
        if name in self.lasting.forgotten:
            return
        cues, self.memory.tables[name] = self.recordings[name].cues, label
        rows = [{"file": name, "start": s, "end": e, "text": text, "abuse": label} for s, e, text in cues]
        (outcome,) = self._twice(tc.import_, "table", self._write_table(rows), labels="abuse")
        assert outcome.status != "failed", outcome
        items = self.items()
        query = "SELECT item FROM labels WHERE method = 'imported'"
        for (item,) in self.workspace.db.execute(query):
            if item in items and items[item]["stretch"].recording == name:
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
        self._check_open_tasks()

    def _check_open_tasks(self):
        memory, items = self.memory, self.items()
        given = dict(memory.typed_by_curator | memory.inherited)
        for task in (task for person in TEAM for task in sent_tasks(self.workspace, person)):
            if task["is_open"] and task["item"] not in given:
                change = checks.lone_change(items[task["item"]], memory.heard(task["item"]))
                assert change in (None, task["text"]), "a later annotator is not shown the waiting change"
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

    @action
    def label_in_turns(self, rng):
        """Each is shown what those before them have typed."""
        for person in rng.sample(TEAM, len(TEAM)):
            self.sync(rng)
            self.answer(rng, [person])
        self.sync(rng)

    def _submit(self, rng, person, tasks, *, again):
        memory, form = self.memory, self.shown_form
        items = self.items()
        statements = [self._statement(rng, person, task, items, may_skip=not again) for task in tasks]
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

    def _statement(self, rng, person, task, items, *, may_skip):
        form, item = self.shown_form, task["item"]
        if may_skip and person != EXPERT and rng.random() < 0.07:
            return Statement(task["key"], item, person, None, task["text"], None, form.guidelines)
        truth = random.Random(item)
        classes = {name: truth.choice(values) for name, values in CLASSES.items()}
        classes |= {name: rng.choice(values) for name, values in CLASSES.items() if rng.random() < 0.4}
        asked = form.questions if task["questions"] is None else form.questions & set(task["questions"])
        if "abuse" in asked and classes["abuse"] != "rude":
            asked -= {"target"}
        classes = {name: value for name, value in classes.items() if name in asked}
        text = self._typed(rng, person, item, task["text"], items.get(item))
        return Statement(task["key"], item, person, classes, task["text"], text, form.guidelines)

    def _typed(self, rng, person, item, shown, row):
        """What someone puts in the place of the transcript that they are shown, or None to leave it."""
        if row is None or (self.desk.is_server and self._may_be_hidden(row)):
            return None
        if person == EXPERT:
            text = rng.choice([None, _by_expert(item)])
        elif shown != row["text"] and rng.random() < 0.3:  # A waiting change is taken back.
            text = row["text"]
        elif (
            random.Random(f"wrong {item}").random() < 0.3
        ):  # The transcript is wrong, and most people hear it.
            text = rng.choice([None, sentence(item), sentence(item), sentence(item).replace(" ", "", 1)])
        else:
            words = shown.split()
            slips = [STRAY], [*words, STRAY], words[:1] + words[2:], [*words[:1], "not", *words[1:]]
            text = " ".join(rng.choice(slips)) if rng.random() < 0.1 else None
        return text if text and letters(text) != letters(shown) else None

    def _may_be_hidden(self, row):
        """A real page masks such words and puts them back into what is typed, which is not modelled."""
        redactions = self.lasting.redactions | self.lasting.maybe_lifted
        places = [*self.lasting.holds, *(redaction.place for redaction in redactions)]
        return any(place.shared_with(row["stretch"]) for place in places)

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

    # Sharing and keeping

    @action
    def export(self, rng):
        memory, folder = self.memory, self._new_path()
        self._label_redrawn_items(rng)
        try:
            (export,) = tc.export(self.workspace, folder, format="jsonl")
        except tc.CurateError as error:
            assert any(words in str(error) for words in ("o labelled item", "leaves no item")), error
            return
        memory.resolved, items = self.form.questions, self.items()
        rows = checks.check_export(self.workspace, export, items, memory, self.form)
        checks.check_nothing_private(folder, rows, items, self.lasting, self.recordings)
        self._check_splits({(items[item]["stretch"].recording, row["split"]) for item, row in rows.items()})
        if rng.random() < 0.3:
            sums, records = (folder / "SHA256SUMS").read_bytes(), self._records()
            tc.export(self.workspace, folder, format="jsonl")
            assert ((folder / "SHA256SUMS").read_bytes(), self._records()) == (sums, records)

    def _label_redrawn_items(self, rng):
        """Most get gold, since they would seldom be reached by a round before the sequence ends."""
        memory = self.memory
        unlabelled = (memory.redrawn & self.items().keys()) - memory.gold.keys() - memory.imported.keys()
        gold = {item: {"abuse": "calm"} for item in sorted(unlabelled) if rng.random() < 0.7}
        if gold:
            memory.gold |= gold
            tc.annotate.read_gold(self.workspace, self._write_table([{"item": i} | gold[i] for i in gold]))

    def _check_splits(self, places):
        """`places` has each exported recording with its split."""
        tested = self.lasting.once_test[self.split["seed"]]
        tested.update(name for name, split in places if split == "test")
        for name, split in places:
            group = self._joined_to(name)
            assert {other for member, other in places if member in group} == {split}, "joined, but apart"
            assert not (split == "train" and group & tested), "what was test is in train"

    @action
    def back_up(self, rng):
        folder = tc.backup(self.workspace, self._new_path()).folder
        self.backup = Backup(folder, deepcopy(self.memory), deepcopy(self.lasting), self._all_items())

    @precondition(lambda self: self.backup)
    @action
    def restore(self, rng, lost=None):
        """What was `lost` is the database, the folder but for its media and ledger, or the ledger too."""
        backup, later, root = self.backup, self.memory, self.workspace.root
        lost = lost or rng.choice(["database", "database", "folder", "ledger"])
        self.workspace.close()
        if lost == "database":
            shutil.copyfile(backup.folder / "curate.db", root / "curate.db")
        else:
            (root / "media").rename(backup.folder / "media")
            if (
                lost == "ledger"
                and not self.desk.is_server
                and backup.lasting.forgotten == self.lasting.forgotten
            ):
                self.lasting = backup.lasting
            elif (root / "ledger").exists():
                shutil.copytree(root / "ledger", backup.folder / "ledger", dirs_exist_ok=True)
            root, self.backup = backup.folder, None
        self.memory = memory = deepcopy(backup.memory)
        memory.resolved = frozenset()
        if self.desk.is_server:
            newer = [said for said in [*later.pulled, *later.waiting] if said not in memory.pulled]
            # The server has only the last version of an answer that was changed.
            memory.waiting = list({said.key: said for said in newer}.values())
        self._open(root)
        for name in self.lasting.forgotten.keys() - backup.lasting.forgotten.keys():
            memory.forget(name, backup.items[name])
        for name, label in later.tables.items():
            if name not in memory.tables:
                self.import_table(rng, name, label)
        if names := [name for name in later.sources if name not in memory.sources]:
            self.scrape(rng, names)
        self.sync(rng)

    def _note_heirs_of(self, name):
        if name in self.lasting.heirs or any(hold.recording == name for hold in self.lasting.holds):
            self.lasting.heirs.update(other for other in self.recordings if self._is_copy(name, other))

    @precondition(lambda self: len(self.memory.sources) > 3)
    @action
    def forget(self, rng, name=None):
        memory, lasting = self.memory, self.lasting
        name = name or rng.choice(sorted(memory.sources))
        source, recording = memory.sources[name], self.recordings[name]
        items = self._all_items()[name]
        self._note_heirs_of(name)
        forgotten = tc.forget(self.workspace, source)
        assert not (self.desk.is_server and forgotten.unfinished)
        if self.backup and name not in self.backup.memory.tables:
            assert (self.backup.folder in forgotten.backups) == (name in self.backup.memory.sources)
        lasting.forgotten[name] = source
        memory.forget(name, items)
        stored = [*self.workspace.root.glob("curate.db*"), *self.workspace.root.glob("ledger/*")]
        assert not [
            text for *_, text in recording.cues for path in stored if text.encode() in path.read_bytes()
        ]
        for tested in lasting.once_test.values():
            if name in tested:
                tested.update(other for other in memory.sources if self._is_copy(name, other))


def _by_expert(item):
    return sentence(f"{EXPERT} {item}")
