"""What the people in a project have said and done, kept without any of the product's logic."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

TEAM, EXPERT = ("a", "b", "c"), "expert"
# The classes under their first names. `target` applies only to what is rude, and `shouting` is a tick box.
CLASSES = {
    "abuse": ("calm", "rude"),
    "mood": ("glad", "flat", "cross"),
    "topic": ("work", "home"),
    "target": ("person", "group"),
    "shouting": ("yes", "no"),
}
BOX, RENAMED = "shouting", "-renamed"
STRAY, HOLD = "1w1w", "do_not_publish"


def first_names(row):
    """The answers in a row of a listing or an export."""
    return {name: row[name].removesuffix(RENAMED) for name in CLASSES if isinstance(row.get(name), str)}


def letters(text):
    """Case, punctuation and spacing make no difference to a transcript."""
    return "".join(filter(str.isalnum, text.lower()))


@dataclass(frozen=True)
class Form:
    questions: frozenset[str] = frozenset({"abuse", "mood"})
    renamed: frozenset[str] = frozenset()
    guidelines: str = "Listen."

    def name_of(self, value):
        return value + RENAMED * (value in self.renamed)

    def toggle(self, question):
        return replace(self, questions=self.questions ^ {question})

    def settings(self):
        tasks = {
            task: {
                "name": task,
                "question": f"Which {task}?",
                "min_kappa": -1,
                "classes": [{"name": self.name_of(name), "aliases": [name]} for name in classes],
            }
            for task, classes in CLASSES.items()
            if task != BOX
        }
        tasks["target"]["only_if"] = {"abuse": "rude"}
        return {
            "guidelines": self.guidelines,
            "tasks": [tasks[task] for task in tasks if task in self.questions],
            "features": [{"name": BOX, "question": "Shouting"}] * (BOX in self.questions),
        }


@dataclass(frozen=True)
class Statement:
    """One press of Submit or Skip."""

    key: str  # of the task; a later statement with the same key changes this one
    item: str
    person: str
    classes: dict[str, str] | None  # None is a skip
    shown: str  # the transcript on the page
    text: str | None  # None where the transcript was left as it was shown
    guidelines: str

    @property
    def wording(self):
        """The transcript that its author stands behind."""
        return letters(self.text or self.shown)


@dataclass(frozen=True)
class Stretch:
    """A part of a recording. Those that are left of one hold share its `number`."""

    recording: str
    start: float
    end: float
    number: int = 0

    def shared_with(self, other):
        start, end = max(self.start, other.start), min(self.end, other.end)
        return (
            replace(self, start=start, end=end) if self.recording == other.recording and start < end else None
        )

    def without(self, other):
        if not self.shared_with(other):
            return {self}
        parts = replace(self, end=other.start), replace(self, start=other.end)
        return {part for part in parts if part.start < part.end}


@dataclass(frozen=True)
class Redaction:
    words: tuple[str, ...]
    place: Stretch  # the words are said somewhere in it


@dataclass(frozen=True)
class Edit:
    table: Path
    before: dict[str, dict]  # the items
    held: set[Stretch]
    freed: set[Stretch]


@dataclass
class Lasting:
    """All that a restore must not take back. Recordings are named by their files."""

    holds: set[Stretch] = field(default_factory=set)
    heirs: set[str] = field(default_factory=set)  # copies that may have an absent original's holds
    redactions: set[Redaction] = field(default_factory=set)
    maybe_lifted: set[Redaction] = field(default_factory=set)  # along with another of the same item
    forgotten: dict[str, str] = field(default_factory=dict)  # the sources' ids
    joined: dict[frozenset[str], bool] = field(default_factory=dict)  # by hand; false is parted
    once_test: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))  # by seed


@dataclass
class Memory:
    """All that a backup holds, and a restore takes back."""

    sources: dict[str, str] = field(default_factory=dict)  # ids by file name
    tables: dict[str, str] = field(default_factory=dict)  # by file name, the class that was imported for it
    pulled: list[Statement] = field(default_factory=list)
    waiting: list[Statement] = field(default_factory=list)
    gold: dict[str, dict[str, str]] = field(default_factory=dict)
    imported: dict[str, dict[str, str]] = field(default_factory=dict)
    typed_by_curator: set[tuple[str, str]] = field(default_factory=set)  # item and text
    inherited: set[tuple[str, str]] = field(default_factory=set)  # likewise, where an item was redrawn
    corrected: set[tuple[Stretch, str]] = field(default_factory=set)  # every changed text that has stood
    redrawn: set[str] = field(default_factory=set)  # the items that edits made
    final_texts: dict[str, str] = field(default_factory=dict)  # an expert's, or the curator's last word
    coming_texts: dict[str, str] = field(default_factory=dict)  # an expert's, not yet pulled
    edits: list[Edit] = field(default_factory=list)
    resolved: frozenset[str] = frozenset()  # the questions on which the labels are up to date

    def standing(self, item):
        return list({said.key: said for said in self.pulled if said.item == item}.values())

    def heard(self, item):
        """The standing statements that are no skips, in the order in which they were made."""
        standing = self.standing(item)
        return [said for said in self.pulled if said in standing and said.classes is not None]

    def label(self, item, questions):
        """Gold beats the expert, who beats an import, which beats two votes alike."""
        votes, ruled = defaultdict(dict), {}
        for said in self.standing(item):
            if said.person == EXPERT:
                ruled |= said.classes or {}
            else:
                votes[said.person] = (said.classes or {}) | votes[said.person]
        counts = Counter(pair for vote in votes.values() for pair in _applying(vote).items())
        label = dict(pair for pair, count in counts.items() if count >= 2)
        label |= self.imported.get(item, {}) | ruled | self.gold.get(item, {})
        return {name: value for name, value in _applying(label, {}).items() if name in questions}

    def forget(self, name, items):
        self.sources.pop(name, None)
        self.tables.pop(name, None)
        self.pulled = [said for said in self.pulled if said.item not in items]
        self.waiting = [said for said in self.waiting if said.item not in items]
        self.typed_by_curator = {pair for pair in self.typed_by_curator if pair[0] not in items}
        self.edits = []  # what is left of them to undo is not modelled


def _applying(classes, presumed=(("abuse", "rude"),)):
    is_rude = (dict(presumed) | classes).get("abuse") == "rude"
    return {name: value for name, value in classes.items() if is_rude or name != "target"}
