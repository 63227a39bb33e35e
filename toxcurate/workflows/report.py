"""One self-contained HTML page on a workspace, from its sources to its labels."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from toxcurate import __version__
from toxcurate.annotate.agreement import TaskAgreement, measure, measure_rounds
from toxcurate.annotate.answers import class_reader
from toxcurate.annotate.disputes import Dispute, disputed_items
from toxcurate.annotate.pairs import PairAgreement, pair_agreement
from toxcurate.annotate.prevalence import Prevalence, prevalence
from toxcurate.annotate.quality import annotator_quality
from toxcurate.annotate.state import Gate, all_gates
from toxcurate.annotate.votes import Votes, independent_votes
from toxcurate.curate.redactions import Redactor
from toxcurate.errors import CurateError
from toxcurate.files import write_text
from toxcurate.schemas.records import Item
from toxcurate.schemas.tasks import Task
from toxcurate.text.masking import mask_mentions
from toxcurate.wording import counted
from toxcurate.workflows.report_funnel import funnel
from toxcurate.workflows.status import status
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import everyone
from toxcurate.workspace.queries.counts import answers_by_day, count_labels_by, stored_label
from toxcurate.workspace.queries.items import get_items
from toxcurate.workspace.queries.outputs import writing_output
from toxcurate.workspace.queries.rows import snapshot
from toxcurate.workspace.queries.sources import get_source

REPORT_FILE = "report.html"
_END_OF_TITLE = b": curation report</title>"  # as in page.html; it tells a report from the user's own page
MOST_DISPUTES = 20
MOST_DAYS = 90
MOST_PAIRS = 10


@dataclass(frozen=True)
class Batch:
    agreement: TaskAgreement
    gate: Gate | None  # None until the round has ended

    @property
    def verdict(self) -> str | None:
        if self.gate is None:
            return None
        return "released" if self.gate.released_at else self.gate.verdict


@dataclass(frozen=True)
class TaskReport:
    task: Task
    prevalence: dict[str, Prevalence]  # by class; empty without a random sample
    agreement: TaskAgreement
    batches: list[Batch]
    confusion: list[list[int]]  # of all pairs of annotators together, each pair taken both ways round
    pairs: list[PairAgreement]  # the `MOST_PAIRS` that agree least
    pair_count: int


def write_report(workspace: Workspace, out: str | Path | None = None) -> Path:
    """Writes the page and returns its path. `out` is a file or a folder; the default is the workspace."""
    path = Path(out or workspace.root).expanduser()
    if path.is_dir():
        path /= REPORT_FILE
    elif path.suffix.lower() not in (".html", ".htm"):
        # This also keeps a slip from replacing the database or a table.
        raise CurateError(f"{path} is neither a folder nor an .html file. Give a name such as {REPORT_FILE}.")
    if path.is_file() and _END_OF_TITLE not in path.read_bytes():
        raise CurateError(f"{path} exists, and is not a report. Choose another name, or delete it first.")
    with snapshot(workspace):
        facts = _gather(workspace)
    with writing_output(workspace, "report", path, (item.source for _, item, *_ in facts["disputes"])):
        write_text(path, _render(facts))
    return path


def _render(facts: dict[str, Any]) -> str:
    pages = Environment(
        loader=PackageLoader(__package__, "report_page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(
        number=lambda count: f"{count:,}",
        percent=lambda share: "–" if share is None else f"{share:.1%}",
        fixed=lambda value, places=2: "–" if value is None else f"{value:.{places}f}",
        clock=lambda seconds: str(timedelta(seconds=round(seconds))),
        counted=counted,
        title_in=lambda name, task: task.title_of(name),
    )
    return pages.get_template("page.html").render(facts)


def _gather(workspace: Workspace) -> dict[str, Any]:
    votes = independent_votes(workspace)
    return {
        "name": workspace.root.name.encode(errors="surrogateescape").decode(errors="replace"),
        "recipe": workspace.recipe,
        "version": __version__,
        "made": datetime.now(UTC),
        "status": status(workspace),
        "funnel": funnel(workspace),
        "methods": Counter(count_labels_by(workspace, "method")).most_common(),
        "balance": class_balance(workspace),
        "tasks": task_reports(workspace, votes),
        "people": annotator_quality(workspace, votes),
        "scripted": [person.name for person in everyone(workspace) if person.scripted],
        "days": _answers_by_day(workspace),
        "disputes": list(_disputes(workspace)),
    }


def _answers_by_day(workspace: Workspace) -> list[tuple[date, int]]:
    """The last `MOST_DAYS` days (UTC) up to the newest answer, idle ones included."""
    counts = {date.fromisoformat(day): count for day, count in answers_by_day(workspace).items()}
    if not counts:
        return []
    last = max(counts)
    days = [last - timedelta(back) for back in range(min(MOST_DAYS, (last - min(counts)).days + 1))]
    return [(day, counts.get(day, 0)) for day in reversed(days)]


def _disputes(workspace: Workspace) -> Iterator[tuple[Dispute, Item, str, dict[str, str], str | None]]:
    """Each with its masked item, its source's title or id, and its label and method if it has them."""
    disputes, read = disputed_items(workspace, MOST_DISPUTES), class_reader(workspace.recipe)
    ids = [dispute.item for dispute in disputes]
    redactor = Redactor(workspace, ids)
    for dispute, item in zip(disputes, get_items(workspace, ids), strict=True):
        text, roman = redactor.transcript(item.id, mask_mentions(item.text), mask_mentions(item.roman))
        source = get_source(workspace, item.source)
        classes, method = stored_label(workspace, item.id) or ("{}", None)
        yield (
            dispute,
            replace(item, text=text, roman=roman),
            (source and source.title) or item.source,
            read(classes),
            method,
        )


def class_balance(workspace: Workspace) -> dict[str, dict[str, int]]:
    """Labels by task or feature, and by class, with the classes that no label has."""
    read = class_reader(workspace.recipe)
    found: Counter[tuple[str, str]] = Counter()
    for stored, count in count_labels_by(workspace, "classes").items():
        found.update(dict.fromkeys(read(stored).items(), count))
    allowed = workspace.recipe.allowed_answers
    return {question: {name: found[question, name] for name in allowed[question]} for question in allowed}


def task_reports(workspace: Workspace, votes: Votes) -> list[TaskReport]:
    by_round, estimates = measure_rounds(votes, workspace.recipe.tasks), prevalence(workspace)
    gates: dict[tuple[int | None, str], Gate] = {(g.round, g.task): g for g in all_gates(workspace)}
    reports = []
    for task in workspace.recipe.tasks:
        ratings = votes.ratings(task)
        pairs = pair_agreement(ratings)
        pooled = sum((np.array(p.confusion) for p in pairs), np.zeros((len(task.classes),) * 2, dtype=int))
        pairs.sort(key=lambda pair: 1 if pair.cohen_kappa is None else pair.cohen_kappa)
        reports.append(
            TaskReport(
                task=task,
                prevalence={e.name: e for e in estimates if e.task == task.name and e.share is not None},
                agreement=measure(ratings),
                batches=[Batch(a, gates.get((a.round, a.task))) for a in by_round if a.task == task.name],
                confusion=(pooled + pooled.T).tolist(),
                pairs=pairs[:MOST_PAIRS],
                pair_count=len(pairs),
            )
        )
    return reports


report = write_report  # its name in `tc`
