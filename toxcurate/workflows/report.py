"""One self-contained HTML page on a workspace, from its sources to its labels."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from toxcurate import __version__
from toxcurate.annotate.answers import class_reader
from toxcurate.annotate.disputes import Dispute, disputed_items
from toxcurate.annotate.quality import annotator_quality
from toxcurate.annotate.votes import independent_votes
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Item
from toxcurate.text.masking import mask_personal
from toxcurate.wording import counted
from toxcurate.workflows.report_funnel import funnel
from toxcurate.workflows.report_tasks import class_balance, task_reports
from toxcurate.workflows.status import status
from toxcurate.workspace import Workspace
from toxcurate.workspace.files import write_text
from toxcurate.workspace.queries.annotators import everyone
from toxcurate.workspace.queries.counts import answers_by_day, count_labels_by, stored_label
from toxcurate.workspace.queries.items import get_items
from toxcurate.workspace.queries.rows import snapshot
from toxcurate.workspace.queries.sources import get_source

REPORT_FILE = "report.html"
MOST_DISPUTES = 20
MOST_DAYS = 90


@dataclass(frozen=True)
class DisputedItem:
    dispute: Dispute
    item: Item
    source: str  # its title, or else its id
    label: dict[str, str]  # empty while it is unresolved
    method: str | None


def write_report(workspace: Workspace, out: str | Path | None = None) -> Path:
    """Writes the page and returns its path. `out` is a file or a folder; the default is the workspace."""
    path = Path(out or workspace.root).expanduser()
    if path.is_dir():
        path /= REPORT_FILE
    elif path.suffix.lower() not in (".html", ".htm"):
        # This also keeps a slip from replacing the database or a table.
        raise CurateError(f"{path} is neither a folder nor an .html file. Give a name such as {REPORT_FILE}.")
    write_text(path, render_report(workspace))
    return path


def render_report(workspace: Workspace) -> str:
    with snapshot(workspace):
        facts = _gather(workspace)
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
        masked=mask_personal,
        counted=counted,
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
        "disputes": _disputes(workspace),
    }


def _answers_by_day(workspace: Workspace) -> list[tuple[date, int]]:
    """The last `MOST_DAYS` days (UTC) up to the newest answer, idle ones included."""
    counts = {date.fromisoformat(day): count for day, count in answers_by_day(workspace).items()}
    if not counts:
        return []
    last = max(counts)
    days = [last - timedelta(back) for back in range(min(MOST_DAYS, (last - min(counts)).days + 1))]
    return [(day, counts.get(day, 0)) for day in reversed(days)]


def _disputes(workspace: Workspace) -> list[DisputedItem]:
    disputes, read = disputed_items(workspace, MOST_DISPUTES), class_reader(workspace.recipe)
    shown = []
    for dispute, item in zip(disputes, get_items(workspace, (d.item for d in disputes)), strict=True):
        source = get_source(workspace, item.source)
        label = stored_label(workspace, item.id)
        classes, method = (read(label[0]), label[1]) if label else ({}, None)
        shown.append(DisputedItem(dispute, item, (source and source.title) or item.source, classes, method))
    return shown
