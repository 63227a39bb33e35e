"""`curate status` and `curate list`."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal

from typer import Argument

import toxcurate as tc
from toxcurate.cli.commands.reviewing import ITEM_COLUMNS, SourceOption
from toxcurate.cli.options import Commands, open_workspace
from toxcurate.cli.printing import print_result, print_rows
from toxcurate.wording import counted

app = Commands()

_FAILURES_SHOWN = 10


@app.command()
def status() -> None:
    """Show the counts per stage, the failures, and the next command.

    Example: curate -w roasts status
    """
    found = tc.status(open_workspace())
    print_result(found, *(f"{heading:13}{text}" for heading, text in _status_lines(found) if text))


def _status_lines(found: "tc.Status") -> Iterator[tuple[str, str]]:
    campaign = found.campaign
    yield "Recipe", f"{found.recipe}, language {found.language or 'not set'}"
    media = f" ({found.seconds / 60:,.1f} minutes of media)" if found.seconds else ""
    yield "Sources", (_counts(found.sources) or "none") + media
    yield "  flagged", _counts(found.source_flags)
    transcripts = {"done": found.transcribed, "waiting": found.to_transcribe}
    yield "Transcripts", _counts(transcripts, {"word": found.words})
    items = {
        "in all": found.items,
        "with clips": found.clips,
        "held back": found.held,
        "unsent": campaign.unsent,
    }
    yield "Items", _counts(items) or "none"
    yield "  flagged", _counts(found.item_flags)
    yield "People", _counts({}, campaign.people)
    yield "  to answer", ", ".join(f"{name} {n:,}" for name, n in campaign.open_assignments.items() if n)
    yield "Round", str(campaign.round or "")
    yield "Judgments", _counts({"stored": found.judgments})
    labels = {"settled": found.labels, "gold": campaign.gold, "unresolved": campaign.unresolved}
    yield "Labels", _counts(labels)
    waiting = {"being labelled": campaign.in_progress, "for an expert": campaign.waiting_for_expert}
    yield "  unresolved", _counts(waiting, {"bad clip": campaign.bad_clips})
    yield "Splits", _counts(found.splits)
    for gate in campaign.failed_gates:
        yield from zip(["Gate", "", "", ""], gate.describe(), strict=False)
    for problem in found.failures[:_FAILURES_SHOWN]:
        name = problem.title or problem.source
        yield "Failed", f"{problem.stage} {name} ({problem.reason}): {problem.detail}"
    if len(found.failures) > _FAILURES_SHOWN:
        yield "Failed", "and more: see `curate status --json`"
    yield "Next", found.next_step
    yield "", found.next_command or ""


def _counts(states: Mapping[str, int], nouns: Mapping[str, int] | None = None) -> str:
    parts = [f"{count:,} {state}" for state, count in states.items() if count]
    return ", ".join(parts + [counted(count, noun) for noun, count in (nouns or {}).items() if count])


@app.command("list")
def list_records(
    records: Annotated[
        Literal["sources", "words", "items", "judgments", "labels"], Argument(help="Which records to show.")
    ],
    source: SourceOption = None,
) -> None:
    """Show sources, words, items, judgments or labels.

    The table shows the main columns, and --json all of them.

    Example: curate list items --json
    """
    workspace = open_workspace()
    tasks = workspace.recipe.task_names
    columns = {
        "sources": ["id", "state", "reason", "duration", "items", "flags", "title"],
        "words": ["source", "start", "end", "word", "flags", "suspected"],
        "items": ITEM_COLUMNS,
        "judgments": ["item", "annotator", "round", "outcome", *tasks, "current"],
        "labels": ["item", "split", *tasks, "method"],
    }
    print_rows(getattr(tc, f"list_{records}")(workspace, source), columns[records])
