"""`curate status`."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_json, printable
from toxcurate.wording import counted

if TYPE_CHECKING:
    from toxcurate.workflows.status import Status

app = typer.Typer()

_FAILURES_SHOWN = 10


@app.command()
def status(ctx: typer.Context, as_json: JsonOption = False) -> None:
    """Show the counts per stage, the failures, and the next command.

    Example: curate -w roasts status
    """
    from toxcurate.workflows.status import status

    found = status(open_workspace(ctx))
    if as_json:
        print_json(asdict(found))
    else:
        for heading, text in _lines(found):
            if text:
                print(printable(f"{heading:13}{text}"))


def _lines(found: "Status") -> Iterator[tuple[str, str]]:
    campaign = found.campaign
    yield "Recipe", f"{found.recipe}, language {found.language or 'not set'}"
    media = f" ({found.seconds / 60:,.1f} minutes of media)" * bool(found.seconds)
    yield "Sources", (_counts(found.sources) or "none") + media
    yield "  flagged", _counts(found.source_flags)
    yield (
        "Transcripts",
        _counts({"done": found.transcribed, "waiting": found.to_transcribe}, {"word": found.words}),
    )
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
    yield (
        "Labels",
        _counts({"settled": found.labels, "gold": campaign.gold, "unresolved": campaign.unresolved}),
    )
    waiting = {"being labelled": campaign.in_progress, "for an expert": campaign.waiting_for_expert}
    yield "  unresolved", _counts(waiting, {"bad clip": campaign.bad_clips})
    yield "Splits", _counts(found.splits)
    for gate in campaign.failed_gates:
        yield from zip(["Gate", "", "", ""], gate.describe(), strict=False)
    for problem in found.failures[:_FAILURES_SHOWN]:
        yield (
            "Failed",
            f"{problem.stage} {problem.title or problem.source} ({problem.reason}): {problem.detail}",
        )
    if len(found.failures) > _FAILURES_SHOWN:
        yield "Failed", "and more: see `curate status --json`"
    yield "Next", found.next_step
    yield "", found.next_command or ""


def _counts(states: Mapping[str, int], nouns: Mapping[str, int] | None = None) -> str:
    parts = [f"{count:,} {state}" for state, count in states.items() if count]
    return ", ".join(parts + [counted(count, noun) for noun, count in (nouns or {}).items() if count])
