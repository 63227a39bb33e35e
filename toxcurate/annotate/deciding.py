"""One item's label, task by task: gold beats an expert, who beats an import, which beats the votes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from toxcurate.annotate.rounds.panels import Panel
from toxcurate.annotate.statistics.consensus import majority

Estimates = Mapping[str, Mapping[str, str | None]]  # task -> item -> Dawid-Skene's class
_Settled = dict[str, tuple[str, str]]  # by task or feature: its class, and the method

_METHODS = ("imported", "majority", "dawid-skene", "expert", "gold")  # a label goes by the last that it has
_OLDEST_FIRST = ("gold", "imported", "votes", "expert", "late votes")  # in a clash, the later gives way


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
    resolution = Resolution(panel.item, dict.fromkeys(panel.recipe.task_names), _votes(panel), "unsent")
    if panel.is_unsent:
        return resolution
    if panel.is_bad_clip:
        return replace(resolution, state="bad-clip")
    pending, following = panel.pending(annotators), panel.questions_to_follow_up()
    awaited = {*pending, *_awaiting_people(panel, annotators, following)}
    settled, reasons = _count_votes(panel, pending, estimates, strict)
    unjudgeable = _overrule_votes(panel, settled)
    linked = _mend_broken_rules(panel, settled, reasons)
    label = _applying(panel, settled)

    on_form = [task for task in panel.recipe.tasks if task.asked and task.applies(label)]
    missing = [task.name for task in on_form if task.name not in label and task.name not in unjudgeable]
    let_go = set(panel.late_questions()) - set(following)  # nobody is to be asked these
    disputed = [name for name in missing if name not in awaited | let_go] if panel.sendable else []
    if disputed:
        resolution.state = "needs-expert"
    elif label and all(map(panel.is_late, missing)):
        resolution.state = "labelled"
    else:
        resolution.state = "open" if awaited and panel.sendable and not panel.stuck else "held"
    if label:
        methods = {name: settled[name][1] for name in label}
        resolution.classes = {**resolution.classes, **label}
        resolution.method = max([*methods.values(), *("expert" for _ in unjudgeable)], key=_METHODS.index)
        resolution.methods = {name: own for name, own in methods.items() if own != resolution.method}
    if panel.sendable and (doubted := {*disputed, *_doubted(panel, label)}):
        asked = doubted.union(*(linked.get(name, ()) for name in disputed))
        resolution.detail = _problem(disputed, reasons)
        resolution.questions = _for_expert(panel, asked, settled, label, pending)
    resolution.follow_up = _follow_up(panel, awaited.intersection(following))
    return resolution


def _problem(disputed: Sequence[str], reasons: Mapping[str, str]) -> str:
    problems = list(dict.fromkeys(reasons[name] for name in disputed if name in reasons))
    if tied := [name for name in disputed if name not in reasons]:
        problems.append(f"no majority on {', '.join(tied)}")
    return "; ".join(problems) or "the curator doubts the label"


def _follow_up(panel: Panel, unanswered: set[str]) -> str | None:
    if any(map(panel.follow_up_slots, unanswered - panel.followed_up)):
        return "due"
    return "sent" if unanswered & panel.followed_up else None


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


def _overrule_votes(panel: Panel, settled: _Settled) -> set[str]:
    """Lays gold, rulings and imports over the votes. Returns the questions that an expert could not judge."""
    recipe, decided = panel.recipe, panel.decided()
    for name, (value, method) in decided.items():
        settled.pop(name, None)
        if value is not None:
            settled[name] = value, method
    # The votes on a task that is not asked give way to what follows from the settled ones.
    derived = recipe.with_derived({name: settled[name][0] for name in recipe.questions if name in settled})
    for name in derived.keys() - recipe.questions - decided.keys():
        if name not in settled or settled[name][0] != derived[name]:
            methods = [settled[other][1] for other in recipe.to_ask([name]) if other in settled]
            settled[name] = derived[name], max(methods, key=_METHODS.index, default="majority")
    return decided.keys() - settled.keys()


def _mend_broken_rules(panel: Panel, settled: _Settled, reasons: dict[str, str]) -> dict[str, set[str]]:
    """Unsettles the newest classes of each broken constraint. Returns for each the constraint's tasks."""

    def newness(name: str) -> int:
        origin = settled[name][1]
        if origin not in _OLDEST_FIRST:
            origin = "late votes" if panel.is_late(name) else "votes"
        return _OLDEST_FIRST.index(origin)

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
        is_open = task.name in panel.referred and task.name not in final
        if is_open and (task.name in label or task.applies(label, undecided=doubted)):
            doubted.append(task.name)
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
