"""The commands of `curate annotate` that run Label Studio, its people and its rounds."""

import signal
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option, prompt

import toxcurate as tc
from toxcurate.cli.options import Commands, open_workspace, wants_json
from toxcurate.cli.printing import print_lines, print_notes, print_result, print_rows
from toxcurate.errors import CurateError
from toxcurate.wording import counted

if TYPE_CHECKING:
    from toxcurate.annotate.state import Gate

app = Commands()

NamesArgument = Annotated[list[str], Argument(metavar="NAME...")]
ReplaceOption = Annotated[
    bool, Option("--replace", help="Leave the server or database used so far. Pull from it first.")
]


@app.command()
def serve(
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Default: the last one used, or 8080. 0 takes a free one.")
    ] = None,
    public_url: Annotated[
        str | None, Option(metavar="URL", help="The HTTPS address of a proxy in front of the server.")
    ] = None,
    database: Annotated[
        str | None,
        Option(metavar="URL", envvar="TOXCURATE_DATABASE", help="postgresql://user:password@host/name"),
    ] = None,
    replace: ReplaceOption = False,
) -> None:
    """Run Label Studio on this machine until Ctrl+C, installing it on first use.

    The options are remembered.

    Example: curate annotate serve --port 8080
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options = {"public_url": public_url, "database": database}
    with tc.annotate.serve(open_workspace(), port, replace=replace, **options) as server:
        print_result(
            {"url": server.url, "public_url": server.public_url, "log": server.log},
            f"Label Studio is running at {server.public_url}. Stop it with Ctrl+C.",
            "Next, in another terminal: curate annotate add NAME...",
        )
        sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            server.wait()


@app.command()
def connect(
    url: Annotated[str, Argument(help="The address of your team's Label Studio.")],
    token: Annotated[
        str | None,
        Option(envvar="LABEL_STUDIO_API_KEY", help="A legacy or personal access token. Asked for if absent."),
    ] = None,
    replace: ReplaceOption = False,
) -> None:
    """Use a Label Studio that your team already runs, in place of `serve`.

    Example: curate annotate connect https://label.example.org
    """
    workspace = open_workspace()
    token = token or prompt("Token", hide_input=True, err=True)
    blind = tc.annotate.connect(workspace, url, token, replace=replace)
    print_result({"url": url, "blind": blind}, f"Connected to {url}.")
    if not blind:
        print_notes(
            "This server has no roles: any annotator can open, change or delete another's project. Changed "
            "answers are detected and not counted, but looking cannot be. "
            "`curate annotate serve` prevents both."
        )


@app.command()
def pull() -> None:
    """Fetch, validate and store new and changed answers, and bring the labels up to date.

    Example: curate annotate pull
    """
    print_rows([tc.annotate.pull(open_workspace())])


@app.command()
def add(
    names: NamesArgument,
    role: Annotated[
        Literal["annotator", "candidate", "expert"] | None,
        Option(help="Default: annotator, or the role that the person already has."),
    ] = None,
    reset_password: Annotated[bool, Option("--reset-password", help="Give them new passwords.")] = False,
    scripted: Annotated[bool, Option("--scripted", help="Record them as programs, not people.")] = False,
) -> None:
    """Make accounts, and print each person's link and password. Repeat it to see them again.

    Example: curate annotate add first second third
    """
    logins = tc.annotate.add(open_workspace(), names, role, scripted=scripted, reset=reset_password)
    print_rows(logins)
    print_notes("Send each person their own line. `curate status` names the next step.")


@app.command()
def remove(
    names: NamesArgument,
    discard: Annotated[
        bool, Option("--discard", help="Stop counting their answers, and ask others in their place.")
    ] = False,
) -> None:
    """Take people off the campaign, and give their open work to the others. `add` brings them back.

    Example: curate annotate remove third
    """
    _finish(tc.annotate.remove(open_workspace(), names, discard=discard))


@app.command()
def gold(
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="A table of item, a column per task, rationale and text."),
    ] = None,
    sample: Annotated[bool, Option("--sample", help="Send random items to the experts.")] = False,
    size: Annotated[
        int | None, Option(min=1, help="With --sample, the size of the whole gold set. Default: 200.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the gold set as a table: .csv or .xlsx.")
    ] = None,
) -> None:
    """Make the gold set, from a table or with experts. With no options, list it.

    Example: curate annotate gold --sample --size 150
    """
    if sum(map(bool, (file, sample or size, out))) > 1:
        raise CurateError("Give one of FILE, --sample and --out at a time.")
    workspace = open_workspace()
    if sample or size:
        _finish(tc.annotate.start_gold(workspace, size))
    elif file:
        print_rows([{"file": file, "stored": tc.annotate.read_gold(workspace, file)}])
    elif out:
        print_rows([{"file": out, "written": tc.annotate.write_gold(workspace, out)}])
    else:
        print_rows(tc.annotate.gold(workspace))


@app.command()
def qualify() -> None:
    """Take the candidates a step on: a phase of gold, its feedback, and in the end the choice.

    Example: curate annotate qualify
    """
    from toxcurate.annotate.gold_set.qualification import standings

    workspace = open_workspace()
    step = tc.annotate.qualify(workspace)
    print_rows(standings(workspace))
    print_notes(*_describe(step))
    if step.failures:
        raise Exit(1)


@app.command()
def push(
    size: Annotated[
        int | None, Option(min=1, max=10**9, help="Items in this round. Default: 100, growing to 500.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Put every remaining item into this round.")] = False,
    transcripts: Annotated[
        bool, Option("--transcripts", help="Send the worst transcripts, to be corrected and not labelled.")
    ] = False,
    imported: Annotated[
        bool, Option("--imported", help="Send imported labels, for the tasks that they lack.")
    ] = False,
) -> None:
    """Hand out the next batch, and anything that waits for an expert. Pushing again duplicates nothing.

    Example: curate annotate push --size 50
    """
    from toxcurate.annotate.rounds.planning import EVERYTHING

    if size and everything:
        raise CurateError("Give --size or --all, not both.")
    size = EVERYTHING if everything else size
    _finish(tc.annotate.push(open_workspace(), size, transcripts=transcripts, imported=imported))


@app.command()
def refer(
    file: Annotated[Path, Argument(metavar="FILE", help="A table with the items in an id column.")],
    tasks: Annotated[
        list[str] | None, Option("--task", help="Ask only this. Default: each row's task, or all.")
    ] = None,
    size: Annotated[int | None, Option(min=1, max=10**9, help="Take only the first so many rows.")] = None,
) -> None:
    """Send doubted labels to an expert, whose ruling then stands.

    Example: curate annotate refer doubted.csv --size 50
    """
    _finish(tc.annotate.refer(open_workspace(), file, tasks or (), size))


@app.command()
def sync(
    watch: Annotated[bool, Option("--watch", help="Repeat until Ctrl+C, printing what changes.")] = False,
    every: Annotated[
        float, Option(metavar="SECONDS", min=0.1, max=86400, help="With --watch, the pause between syncs.")
    ] = 30,
) -> None:
    """Pull answers, check agreement, resolve labels, and hand out what is next.

    Example: curate annotate sync --watch
    """
    workspace = open_workspace()
    if not watch:
        _finish(tc.annotate.sync(workspace))
        return
    shown = None
    with suppress(KeyboardInterrupt):
        for step in tc.annotate.watch(workspace, every):
            if not step.is_idle or step.state != shown:
                _print_step(step)
            shown = step.state


@app.command()
def gates() -> None:
    """Every round's kappa gates, with the classes, annotators and items behind each failure.

    Example: curate annotate gates --json
    """
    _print_gates(tc.annotate.gates(open_workspace()))


@app.command()
def release(
    note: Annotated[str | None, Option(help="What was done about it, for the record.")] = None,
    adjudicate: Annotated[
        bool, Option("--adjudicate", help="Send every disagreement of that round to an expert.")
    ] = False,
) -> None:
    """Let the next round start although a gate failed. The failure stays on record.

    Example: curate annotate release --note "Sarcasm added to the guidelines"
    """
    _print_gates(tc.annotate.release(open_workspace(), note, adjudicate=adjudicate))
    print_notes("Released. Next: curate annotate sync")


def _print_gates(verdicts: list["Gate"]) -> None:
    if wants_json() or not verdicts:
        print_rows(verdicts)
    else:
        print_lines(*(line for gate in verdicts for line in gate.describe()))


def _finish(step: "tc.annotate.Step") -> None:
    _print_step(step)
    if step.failures:
        raise Exit(1)


def _print_step(step: "tc.annotate.Step") -> None:
    row = {
        "pulled": step.pulled,
        "new_items": step.plan.new_items,
        "assigned": step.plan.assigned,
        "sent": step.delivery.added,
        "updated": step.delivery.updated,
        "taken_back": step.delivery.removed,
        "failures": step.failures,
        "referred": [outcome.subject for outcome in step.referred if outcome.status == "done"],
        "gates": step.plan.gates,
        "feedback": step.plan.qualification.feedback,
        "chosen": step.plan.qualification.chosen,
    }
    print_result(row | asdict(step.state), *_describe(step))
    sys.stdout.flush()


def _describe(step: "tc.annotate.Step") -> list[str]:
    plan, state, delivery = step.plan, step.state, step.delivery
    lines = []
    # Each kind is a plural such as bad_clips, or an adjective such as invalid.
    kinds = {kind.replace("_", " "): count for kind, count in asdict(step.pulled).items() if count}
    if pulled := [counted(count, kind.removesuffix("s"), kind) for kind, count in kinds.items()]:
        lines.append(f"Pulled: {', '.join(pulled)}.")
    for gate in [*plan.gates, *(gate for gate in state.failed_gates if gate not in plan.gates)]:
        lines += gate.describe()
    lines += [f"Feedback for a candidate: {page}" for page in plan.qualification.feedback]
    if plan.qualification.chosen:
        lines.append(f"Chosen as annotators: {', '.join(plan.qualification.chosen)}.")
    if plan.qualification.waits_for_gold:
        lines.append("The candidates wait until the gold set is settled, and has two items a phase.")
    if plan.new_items:
        lines.append(f"Round {state.round} has {counted(plan.new_items, 'new item')}.")
    if step.referred:
        statuses = Counter(outcome.status for outcome in step.referred)
        lines.append(
            f"Referred {statuses['done']:,}. Already referred, ruled on or gold: {statuses['skipped']:,}."
        )
    if asked := plan.assigned.get("follow-up"):
        lines.append(f"Follow-ups, which ask only what an item lacks: {asked:,}.")
    if delivery.added or delivery.removed:
        lines.append(f"Sent {counted(delivery.added, 'task')}, and took back {delivery.removed:,}.")
    if delivery.updated:
        lines.append(f"Brought {counted(delivery.updated, 'task')} up to date.")
    lines += [f"failed  {failure.subject}: {failure.detail}" for failure in step.failures]
    lines.append(
        f"{state.labelled:,} labelled, {state.unresolved:,} unresolved, {state.unsent:,} not sent yet."
    )
    lines.append(state.next_step + (f" Next: {state.next_command}" if state.next_command else ""))
    return lines
