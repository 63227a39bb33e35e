"""What the people in a project have said and done, kept without any of the product's logic."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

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
STRAY, HOLD = "2e", "do_not_publish"


def first_names(row):
    """The answers in a row of a listing or an export."""
    return {name: row[name].removesuffix(RENAMED) for name in CLASSES if isinstance(row.get(name), str)}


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
    text: str | None
    guidelines: str


@dataclass
class Memory:
    """All that a backup holds, and a restore takes back."""

    sources: dict[str, str] = field(default_factory=dict)  # ids by file name
    forgotten: dict[str, str] = field(default_factory=dict)
    pulled: list[Statement] = field(default_factory=list)
    waiting: list[Statement] = field(default_factory=list)
    gold: dict[str, dict[str, str]] = field(default_factory=dict)
    imported: dict[str, dict[str, str]] = field(default_factory=dict)
    held: set[str] = field(default_factory=set)
    typed_by_curator: set[tuple[str, str]] = field(default_factory=set)  # item and text
    final_texts: dict[str, str] = field(default_factory=dict)  # an expert's, or the curator's last word
    coming_texts: dict[str, str] = field(default_factory=dict)  # an expert's, not yet pulled
    edits: list[dict[str, dict]] = field(default_factory=list)  # the items as they were before each
    once_test: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))  # talks by seed
    resolved: frozenset[str] = frozenset()  # the questions on which the labels are up to date

    def standing(self, item):
        return list({said.key: said for said in self.pulled if said.item == item}.values())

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

    def forget(self, items):
        self.pulled = [said for said in self.pulled if said.item not in items]
        self.waiting = [said for said in self.waiting if said.item not in items]
        self.typed_by_curator = {pair for pair in self.typed_by_curator if pair[0] not in items}
        self.held -= items
        self.edits = []  # what is left of them to undo is not modelled


def _applying(classes, presumed=(("abuse", "rude"),)):
    is_rude = (dict(presumed) | classes).get("abuse") == "rude"
    return {name: value for name, value in classes.items() if is_rude or name != "target"}
