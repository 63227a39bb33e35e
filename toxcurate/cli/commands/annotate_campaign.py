"""`curate annotate add`, `remove`, `gold`, `qualify`, `push`, `sync`, `gates` and `release`."""

import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_json, print_rows, printable
from toxcurate.errors import CurateError
from toxcurate.wording import counted

if TYPE_CHECKING:
    from toxcurate.annotate.campaign import Step
    from toxcurate.annotate.state import Gate

app = typer.Typer()

NamesArgument = Annotated[list[str], typer.Argument(metavar="NAME...")]


@app.command()
def add(
    ctx: typer.Context,
    names: NamesArgument,
    role: Annotated[
        Literal["annotator", "candidate", "expert"] | None,
        typer.Option(help="Default: annotator, or the role that the person already has."),
    ] = None,
    reset_password: Annotated[
        bool, typer.Option("--reset-password", help="Give them new passwords.")
    ] = False,
    scripted: Annotated[
        bool, typer.Option("--scripted", help="Record them as programs, not people.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Make accounts, and print each person's link and password. Repeat it to see them again.

    Example: curate annotate add first second third
    """
    from toxcurate.annotate.campaign import add_people

    logins = add_people(open_workspace(ctx), names, role, scripted=scripted, reset=reset_password)
    print_rows(map(asdict, logins), as_json)
    print("Send each person their own line. `curate status` names the next step.", file=sys.stderr)


@app.command()
def remove(
    ctx: typer.Context,
    names: NamesArgument,
    discard: Annotated[
        bool, typer.Option("--discard", help="Stop counting their answers, and ask others in their place.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Take people off the campaign, and give their open work to the others. `add` brings them back.

    Example: curate annotate remove third
    """
    from toxcurate.annotate.campaign import remove_people

    _finish(remove_people(open_workspace(ctx), names, discard=discard), as_json)


@app.command()
def gold(
    ctx: typer.Context,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="A table of item, a column per task, and rationale."),
    ] = None,
    sample: Annotated[bool, typer.Option("--sample", help="Send random items to the experts.")] = False,
    size: Annotated[
        int | None, typer.Option(min=1, help="With --sample, the size of the whole gold set. Default: 200.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the gold set as a table.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Make the gold set, from a table or with experts. With no options, list it.

    Example: curate annotate gold --sample --size 150
    """
    from toxcurate.annotate import campaign
    from toxcurate.annotate.gold_set import sources as gold_sources

    if sum(map(bool, (file, sample or size, out))) > 1:
        raise CurateError("Give one of FILE, --sample and --out at a time.")
    workspace = open_workspace(ctx)
    if sample or size:
        _finish(campaign.start_gold(workspace, size), as_json)
    elif file:
        print_rows([{"file": file, "stored": gold_sources.read_gold(workspace, file)}], as_json)
    elif out:
        print_rows([{"file": out, "written": gold_sources.write_gold(workspace, out)}], as_json)
    else:
        print_rows(gold_sources.list_gold(workspace), as_json)


@app.command()
def qualify(ctx: typer.Context, as_json: JsonOption = False) -> None:
    """Take the candidates a step on: a phase of gold, its feedback, and in the end the choice.

    Example: curate annotate qualify
    """
    from toxcurate.annotate import campaign
    from toxcurate.annotate.gold_set.qualification import standings

    workspace = open_workspace(ctx)
    step = campaign.qualify(workspace)
    print_rows(map(asdict, standings(workspace)), as_json)
    print("\n".join(_describe(step)), file=sys.stderr)
    if step.delivery.failures:
        raise typer.Exit(1)


@app.command()
def push(
    ctx: typer.Context,
    size: Annotated[
        int | None, typer.Option(min=1, max=10**9, help="Items in this round. Default: 100, growing to 500.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Put every remaining item into this round.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Hand out the next batch, and anything that waits for an expert. Pushing again duplicates nothing.

    Example: curate annotate push --size 50
    """
    from toxcurate.annotate import campaign
    from toxcurate.annotate.rounds.planning import EVERYTHING

    if size and everything:
        raise CurateError("Give --size or --all, not both.")
    _finish(campaign.push(open_workspace(ctx), EVERYTHING if everything else size), as_json)


@app.command()
def sync(
    ctx: typer.Context,
    watch: Annotated[
        bool, typer.Option("--watch", help="Repeat until Ctrl+C, printing what changes.")
    ] = False,
    every: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0.1, max=86400, help="With --watch, the pause between syncs."),
    ] = 30,
    as_json: JsonOption = False,
) -> None:
    """Pull answers, check agreement, resolve labels, and hand out what is next.

    Example: curate annotate sync --watch
    """
    from toxcurate.annotate import campaign

    workspace = open_workspace(ctx)
    if not watch:
        _finish(campaign.sync(workspace), as_json)
        return
    shown = None
    with suppress(KeyboardInterrupt):
        for step in campaign.watch(workspace, every):
            if not step.is_idle or step.state != shown:
                _print_step(step, as_json)
            shown = step.state


@app.command()
def gates(ctx: typer.Context, as_json: JsonOption = False) -> None:
    """Every round's kappa gates, with the classes, annotators and items behind each failure.

    Example: curate annotate gates --json
    """
    from toxcurate.annotate.state import all_gates

    _print_gates(all_gates(open_workspace(ctx)), as_json)


@app.command()
def release(
    ctx: typer.Context,
    note: Annotated[str | None, typer.Option(help="What was done about it, for the record.")] = None,
    adjudicate: Annotated[
        bool, typer.Option("--adjudicate", help="Send every disagreement of that round to an expert.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Let the next round start although a gate failed. The failure stays on record.

    Example: curate annotate release --note "Sarcasm added to the guidelines"
    """
    from toxcurate.annotate.campaign import release

    _print_gates(release(open_workspace(ctx), note, adjudicate=adjudicate), as_json)
    print("Released. Next: curate annotate sync", file=sys.stderr)


def _print_gates(verdicts: list["Gate"], as_json: bool) -> None:
    if as_json or not verdicts:
        print_rows(map(asdict, verdicts), as_json)
    else:
        print("\n".join(printable(line) for gate in verdicts for line in gate.describe()))


def _finish(step: "Step", as_json: bool) -> None:
    _print_step(step, as_json)
    if step.delivery.failures:
        raise typer.Exit(1)


def _print_step(step: "Step", as_json: bool) -> None:
    if as_json:
        print_json(
            {
                "pulled": asdict(step.pulled),
                "new_items": step.plan.new_items,
                "assigned": step.plan.assigned,
                "sent": step.delivery.added,
                "taken_back": step.delivery.removed,
                "failures": [asdict(failure) for failure in step.delivery.failures],
                "gates": [asdict(gate) for gate in step.plan.gates],
                "feedback": step.plan.qualification.feedback,
                "chosen": step.plan.qualification.chosen,
                **asdict(step.state),
            }
        )
    else:
        print("\n".join(_describe(step)))
    sys.stdout.flush()


def _pulled(kind: str, count: int) -> str:
    """`kind` is a key of `annotate pull`: a plural such as bad_clips, or an adjective such as invalid."""
    words = kind.replace("_", " ")
    return counted(count, words.removesuffix("s"), words)


def _describe(step: "Step") -> list[str]:
    plan, state, delivery = step.plan, step.state, step.delivery
    lines = []
    if pulled := [_pulled(name, count) for name, count in asdict(step.pulled).items() if count]:
        lines.append(f"Pulled: {', '.join(pulled)}.")
    for gate in [*plan.gates, *(gate for gate in state.failed_gates if gate not in plan.gates)]:
        lines += gate.describe()
    lines += [f"Feedback to send: {page}" for page in plan.qualification.feedback]
    if plan.qualification.chosen:
        lines.append(f"Chosen as annotators: {', '.join(plan.qualification.chosen)}.")
    if plan.new_items:
        lines.append(f"Round {state.round} has {counted(plan.new_items, 'new item')}.")
    if delivery.added or delivery.removed:
        lines.append(f"Sent {counted(delivery.added, 'task')}, and took back {delivery.removed:,}.")
    lines += [f"failed  {failure.subject}: {failure.detail}" for failure in delivery.failures]
    lines.append(
        f"{state.labelled:,} labelled, {state.unresolved:,} unresolved, {state.unsent:,} not sent yet."
    )
    lines.append(state.next_step + (f" Next: {state.next_command}" if state.next_command else ""))
    return [printable(line) for line in lines]
