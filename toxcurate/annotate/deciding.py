"""One item's label, task by task: gold beats an expert, who beats an import, which beats the votes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from toxcurate.annotate.rounds.panels import Panel
from toxcurate.annotate.statistics.consensus import majority

Estimates = Mapping[str, Mapping[str, str | None]]  # task -> item -> Dawid-Skene's class
_Settled = dict[str, tuple[str, str]]  # by task or feature: its class, and the method

_METHODS = ("imported", "majority", "dawid-skene", "expert", "gold")  # a label goes by the last that it has
_REFERRED = "the curator doubts the label"


@dataclass(slots=True)
class Resolution:
    """Items with the same votes share `classes` and `votes`, so copy those before changing them."""

    item: str
    classes: Mapping[str, str | None]  # None where a task is not settled, or does not apply
    votes: Mapping[str, dict[str, int]]  # task -> class -> count
    # labelled, open, needs-expert, bad-clip, held or unsent; from a table, labelled or unresolved
    state: str
    method: str | None = None  # None: it has no label on any task
    detail: str | None = None  # why an expert is needed
    methods: Mapping[str, str] = field(default_factory=dict, repr=False)  # by task, where not `method`
    questions: Sequence[str] = field(default=(), repr=False)  # what the expert is asked
    follow_up: str | None = field(default=None, repr=False)  # due or sent

    def for_item(self, item: str) -> "Resolution":
        """A copy, made several times quicker than `dataclasses.replace` makes one."""
        label = self.classes, self.votes, self.state, self.method
        return Resolution(item, *label, self.detail, self.methods, self.questions, self.follow_up)


def decide(panel: Panel, annotators: Sequence[str], estimates: Estimates | None, strict: bool) -> Resolution:
    """With `strict`, only a unanimous panel settles a task without an expert."""
    recipe, decided = panel.recipe, panel.decided()
    unlabelled, votes = dict.fromkeys(recipe.task_names), _votes(panel)
    if panel.is_unsent or panel.is_bad_clip:
        return Resolution(panel.item, unlabelled, votes, "unsent" if panel.is_unsent else "bad-clip")
    pending = panel.pending(annotators)
    settled, reasons = _count_votes(panel, pending, estimates, strict)
    settled = {name: entry for name, entry in settled.items() if name not in decided}
    settled |= {name: (value, method) for name, (value, method) in decided.items() if value is not None}
    _follow_deciding_tasks(panel, settled)
    linked = _mend_broken_rules(panel, settled, reasons)
    label = _applying(panel, settled)

    late, following = panel.late_questions(), panel.questions_to_follow_up()
    closed = {name for name, (value, _) in decided.items() if value is None}
    missing = [
        task.name
        for task in recipe.tasks
        if task.asked and task.name not in label.keys() | closed and task.applies(label)
    ]
    awaited = {*pending, *_awaiting_people(panel, annotators, following)}
    disputed = [name for name in missing if name not in awaited and (name in following or name not in late)]
    tied = [name for name in disputed if name not in reasons]
    problems = [*dict.fromkeys(reasons[name] for name in disputed if name in reasons)]
    problems += [f"no majority on {', '.join(tied)}"] * bool(tied)
    doubted = _doubted(panel, label)
    asked = {*disputed, *doubted}.union(*(linked.get(name, ()) for name in disputed))

    unanswered = awaited.intersection(following)
    follow_up = "sent" if unanswered & panel.followed_up else None
    if any(map(panel.follow_up_slots, unanswered - panel.followed_up)):
        follow_up = "due"
    if label and all(map(panel.is_late, missing)) and not (disputed and panel.sendable):
        state = "labelled"
    elif disputed and panel.sendable:
        state = "needs-expert"
    else:
        state = "open" if awaited and panel.sendable and not panel.stuck else "held"
    methods = {name: settled[name][1] for name in label}
    method = max([*methods.values(), *["expert"] * bool(closed)], key=_METHODS.index) if label else None
    resolution = Resolution(panel.item, unlabelled | label, votes, state, method, follow_up=follow_up)
    resolution.methods = {name: own for name, own in methods.items() if own != method}
    if asked and panel.sendable:
        resolution.detail = "; ".join(problems or [_REFERRED])
        resolution.questions = _for_expert(panel, asked, settled, label, pending)
    return resolution


def _votes(panel: Panel) -> dict[str, dict[str, int]]:
    """Gold has none: a soft label must not contradict it."""
    names = panel.recipe.present_names
    votes = {name: counts for name in panel.recipe.allowed_answers if (counts := panel.count(name))}
    for name, counts in (panel.imported_votes or {}).items():
        if name in names and (names[name] in (panel.imported or {}) or names[name] not in votes):
            votes[names[name]] = counts
    return {name: counts for name, counts in votes.items() if name not in (panel.gold or {})}


def _count_votes(
    panel: Panel, pending: Collection[str], estimates: Estimates | None, strict: bool
) -> tuple[_Settled, dict[str, str]]:
    """What the votes settle, and by task why they do not, where that is not for want of a majority."""
    settled, reasons = {}, {}
    for name in panel.recipe.allowed_answers:
        votes, seats = panel.count(name), panel.seats(name)
        value, method = majority(votes, seats), "majority"
        is_final = name not in pending and 2 * sum(votes.values()) > seats
        if name not in panel.recipe.task_names:
            value = (majority(votes) or "not-sure") if is_final else value
        elif estimates is not None and is_final:
            value, method = estimates[name].get(panel.item), "dawid-skene"
        if strict and value and name in panel.recipe.task_names and (name in pending or len(votes) > 1):
            reasons[name] = "the annotators disagree"
        elif value:
            settled[name] = value, method
    return settled, reasons


def _follow_deciding_tasks(panel: Panel, settled: _Settled) -> None:
    """The votes on a task that is not asked give way to what follows from the settled ones."""
    recipe = panel.recipe
    derived = recipe.with_derived({name: settled[name][0] for name in recipe.questions if name in settled})
    for name in derived.keys() - recipe.questions - panel.decided().keys():
        if name not in settled or settled[name][0] != derived[name]:
            methods = [settled[other][1] for other in recipe.to_ask([name]) if other in settled]
            settled[name] = derived[name], max(methods, key=_METHODS.index, default="majority")


def _mend_broken_rules(panel: Panel, settled: _Settled, reasons: dict[str, str]) -> dict[str, set[str]]:
    """Unsettles the newest classes of each broken constraint. Returns for each the constraint's tasks."""

    def newness(name: str) -> int:
        by_votes = 4 if panel.is_late(name) else 2
        return {"gold": 0, "imported": 1, "expert": 3}.get(settled[name][1], by_votes)

    linked = {}
    while rule := panel.recipe.broken_constraint(_applying(panel, settled)):
        ages = {name: newness(name) for name in rule.tasks & settled.keys()}
        for name in [name for name, age in ages.items() if age == max(ages.values())]:
            del settled[name]
            reasons[name], linked[name] = f"the answers break the rule that {rule}", rule.tasks
    return linked


def _applying(panel: Panel, settled: _Settled) -> dict[str, str]:
    """The label: the settled tasks whose conditions are met, and if there is one, the features."""
    label: dict[str, str] = {}
    for task in panel.recipe.tasks:
        # Gold or an import may give a task without the one that it depends on.
        is_given = task.name in settled and settled[task.name][1] in ("gold", "imported")
        unknown = task.only_if.keys() - settled.keys() if is_given else ()
        if task.name in settled and task.applies(label, undecided=unknown):
            label[task.name] = settled[task.name][0]
    boxes = {box.name: settled[box.name][0] for box in panel.recipe.features if box.name in settled}
    return label and label | boxes


def _awaiting_people(panel: Panel, annotators: Sequence[str], following: Sequence[str]) -> list[str]:
    """A lone opinion is no dispute: while the team is short of people, the question waits for them."""
    if len(annotators) >= panel.slots:
        return []
    names = panel.recipe.questions if panel.takes_ballots else following
    return [name for name in names if panel.count_heard(name) + len(panel.declined) < min(2, panel.slots)]


def _doubted(panel: Panel, label: Mapping[str, str]) -> list[str]:
    """The referred tasks that no expert has ruled on, and that a ruling would decide."""
    final = {name for name, (_, method) in panel.decided().items() if method != "imported"}
    doubted: list[str] = []
    for task in panel.recipe.tasks:
        if task.name in panel.referred and task.name not in final:
            doubted += [task.name] * (task.name in label or task.applies(label, undecided=doubted))
    return doubted


def _for_expert(
    panel: Panel, asked: set[str], settled: _Settled, label: Mapping[str, str], pending: Collection[str]
) -> list[str]:
    """With the unsettled tasks that the ruling may bring into play, and the boxes that nobody answered."""
    names = panel.recipe.to_ask(asked)
    for task in panel.recipe.tasks:
        if (
            task.name not in settled
            and task.only_if.keys() & set(names)
            and task.applies(label, undecided=names)
        ):
            names.append(task.name)
    if not panel.votes and not label:
        names += [box.name for box in panel.recipe.features if box.name not in pending]
    return panel.recipe.to_ask(names)
