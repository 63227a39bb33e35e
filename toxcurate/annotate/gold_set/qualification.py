"""Taking candidates through phases of gold items, with feedback on each, and choosing the best of them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from math import ceil
from statistics import fmean
from urllib.parse import quote

from toxcurate.annotate.answers import Judgment, standing_answers
from toxcurate.annotate.gold_set.settling import GoldItem, settle_gold, usable_gold
from toxcurate.annotate.quality import marks, scores
from toxcurate.annotate.questions import compared_questions
from toxcurate.annotate.rounds.assignments import Assignment, random_key
from toxcurate.files import digest, write_text
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import annotators
from toxcurate.workspace.queries.assignments import NO_ROUND, open_work, stuck_items
from toxcurate.workspace.queries.gold import gold_rows, set_phase
from toxcurate.workspace.queries.items import get_items

FEEDBACK_FOLDER = "feedback"
_SECTION = re.compile(r'<section id="(.*?)">.*?</section>', re.DOTALL)  # one item's part of a page


@dataclass(frozen=True)
class Standing:
    """How far one candidate has come."""

    candidate: str
    state: str  # in-training, chosen, not-chosen or left
    phase_accuracy: list[float]  # of each finished phase
    accuracy: float | None
    open: int
    feedback: str | None  # the page on their last finished phase, relative to the workspace


@dataclass(frozen=True)
class Qualification:
    """What a step of qualification did."""

    assignments: list[Assignment] = field(default_factory=list)
    feedback: list[str] = field(default_factory=list)  # pages written just now
    chosen: list[str] = field(default_factory=list)
    waits_for_gold: bool = False  # it is unsettled or too small


def advance_qualification(workspace: Workspace, *, next_phase: bool = False) -> Qualification:
    """Scores the phases that have ended, then starts the next one or makes the choice.

    Candidates move in step, and get feedback only once all have ended a phase, so that none can pass
    its answers on.
    """
    candidates, settings = annotators.active(workspace, "candidate"), workspace.recipe.annotation
    if not candidates:
        return Qualification()
    gold, stuck = usable_gold(workspace), stuck_items(workspace)
    unsettled = any(
        entry.state in ("open", "needs-expert") and entry.item not in stuck
        for entry in settle_gold(workspace)
    )
    unready = unsettled or len(gold.keys() - stuck) < settings.least_gold
    answers: dict[str, dict[str, Judgment]] = defaultdict(dict)
    for answer in standing_answers(workspace, ["qualification"]):
        answers[answer.annotator][answer.item] = answer
    waiting = {(work["annotator"], work["item"]) for work in open_work(workspace, ["qualification"])}
    pages: list[str] = []
    for phase in range(1, settings.qualification_phases + 1):
        items = [entry.item for entry in gold.values() if entry.phase == phase]
        if not items:
            if unready or (phase > 1 and settings.pause_after_phase and not next_phase):
                return Qualification(feedback=pages, waits_for_gold=unready)
            items = _open_phase(workspace, gold, phase)
        items = [item for item in items if item not in stuck]
        if owed := [(name, item) for name in candidates for item in items if item not in answers[name]]:
            work = [
                Assignment(item, name, NO_ROUND, "qualification")
                for name, item in owed
                if (name, item) not in waiting
            ]
            return Qualification(work, pages)
        for name in candidates if items else ():
            pairs = [(answers[name][item], gold[item]) for item in items]
            pages += _score_phase(workspace, name, phase, pairs)
    return Qualification(feedback=pages, chosen=[] if unready else _choose(workspace), waits_for_gold=unready)


def _open_phase(workspace: Workspace, gold: dict[str, GoldItem], phase: int) -> list[str]:
    """A small gold set is shared evenly among the phases that remain."""
    settings = workspace.recipe.annotation
    unused = sorted(
        (item for item, entry in gold.items() if entry.phase is None),
        key=lambda item: random_key(settings.seed, "phase", item),
    )
    share = ceil(len(unused) / (settings.qualification_phases - phase + 1))
    items = unused[: min(settings.phase_items, share)]
    set_phase(workspace, items, phase)
    for item in items:
        gold[item].phase = phase
    return items


def _score_phase(
    workspace: Workspace, name: str, phase: int, pairs: list[tuple[Judgment, GoldItem]]
) -> list[str]:
    """Scored once only: after the feedback, a candidate could mend their answers."""
    if any(scored.phase == phase for scored in annotators.phase_scores(workspace, name)):
        return []
    if not (shares := scores(workspace.recipe, ((answer, gold.classes) for answer, gold in pairs))):
        return []
    accuracy = fmean(shares)
    page = _write_feedback(workspace, name, phase, pairs, accuracy)
    annotators.add_phase_score(workspace, name, annotators.PhaseScore(phase, len(shares), accuracy, page))
    return [page]


def _choose(workspace: Workspace) -> list[str]:
    """The most accurate, and of equals the better in the last phase. Those still level are all chosen."""
    settings = workspace.recipe.annotation
    ranks = {
        standing.candidate: (round(standing.accuracy, 9), round(standing.phase_accuracy[-1], 9))
        for standing in standings(workspace)
        if standing.state == "in-training" and standing.accuracy is not None
    }
    if not ranks:
        return []
    lacking = settings.annotators - len(annotators.active(workspace, "annotator"))
    keep = settings.qualify_keep or max(1, lacking)
    bar = sorted(ranks.values(), reverse=True)[:keep][-1]
    for person in annotators.everyone(workspace):
        if rank := ranks.get(person.name):
            chosen, passed_over = replace(person, role="annotator"), replace(person, state="not-chosen")
            annotators.save_person(workspace, chosen if rank >= bar else passed_over)
    return [name for name, rank in ranks.items() if rank >= bar]


def standings(workspace: Workspace) -> list[Standing]:
    """Everyone who is or was a candidate, best first."""
    waiting = [work["annotator"] for work in open_work(workspace, ["qualification"])]
    listed = []
    for person in annotators.everyone(workspace):
        phases = annotators.phase_scores(workspace, person.name)
        if not phases and person.role != "candidate":
            continue
        if person.state == "active":
            state = "in-training" if person.role == "candidate" else "chosen"
        else:
            state = "not-chosen" if person.state == "not-chosen" else "left"
        scores, overall = [phase.accuracy for phase in phases], annotators.overall_accuracy(phases)
        page = phases[-1].feedback if phases else None
        listed.append(Standing(person.name, state, scores, overall, waiting.count(person.name), page))
    return sorted(listed, key=lambda standing: -(standing.accuracy or 0))


def _write_feedback(
    workspace: Workspace, name: str, phase: int, pairs: Sequence[tuple[Judgment, GoldItem]], accuracy: float
) -> str:
    """The page that shows a candidate their mistakes. Returns its path, relative to the workspace."""
    from jinja2 import Template

    items = {item.id: item for item in get_items(workspace, (gold.item for _, gold in pairs))}
    mistakes, withheld = [], _withheld(workspace, items)
    for answer, gold in pairs:
        truth = gold.classes or {}
        wrong = []
        for question, is_right in marks(compared_questions(workspace.recipe), answer, truth).items():
            given = answer.classes.get(question.name)
            if not is_right:
                said = question.title_of(given) if given else answer.outcome
                wrong.append((question.prompt, said, question.title_of(truth[question.name])))
        if wrong:
            item = items[gold.item]
            clip = item.video or item.audio
            link = clip and f"../{quote(clip)}"
            mistakes.append({"item": item, "wrong": wrong, "rationale": gold.rationale, "clip": link})
    template = files(__package__).joinpath("feedback.html").read_text(encoding="utf-8")
    facts = {"name": name, "phase": phase, "accuracy": accuracy, "total": counted(len(pairs), "item")}
    page = Template(template, autoescape=True).render(
        facts, recipe=workspace.recipe, mistakes=mistakes, withheld=withheld
    )
    # Two names can come to the same letters, so any name that had to change gets a digest too.
    stem = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")
    stem = stem if stem == name else f"{stem}-{digest(name)[:6]}".lstrip("-")
    path = f"{FEEDBACK_FOLDER}/{stem}-phase-{phase}.html"
    write_text(workspace.path(path), page)
    return path


def _withheld(workspace: Workspace, items: Collection[str] | None) -> set[str]:
    """Those of these gold items that no feedback page may show: they are held, or have redacted words."""
    from toxcurate.curate.redactions import Redactor  # Its word lists are slow to load.

    gold = {item: sendable for item, *_, sendable in gold_rows(workspace, items)}
    redacted = Redactor(workspace, gold).items if gold else {}
    return {item for item, sendable in gold.items() if item in redacted or not sendable}


def withhold_feedback(workspace: Workspace, changed: Collection[str] | None) -> None:
    """Takes out of the feedback pages what has since been held or redacted. None stands for all items."""
    if changed != set() and workspace.path(FEEDBACK_FOLDER).is_dir():
        purge_feedback(workspace, _withheld(workspace, changed))


def purge_feedback(workspace: Workspace, item_ids: Iterable[str]) -> None:
    """Takes these items out of every feedback page."""
    unwanted = set(item_ids)
    for path in workspace.path(FEEDBACK_FOLDER).glob("*.html"):
        page = path.read_text(encoding="utf-8")
        purged = _SECTION.sub(lambda section: "" if section[1] in unwanted else section[0], page)
        if purged != page:
            write_text(path, purged)
