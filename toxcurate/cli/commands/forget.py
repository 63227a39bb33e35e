"""`curate forget`."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_json, printable
from toxcurate.errors import CurateError
from toxcurate.wording import counted

if TYPE_CHECKING:
    from toxcurate.workflows.forget import Takedown

app = typer.Typer()


@app.command()
def forget(
    ctx: typer.Context,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A source's id, address or file.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")] = False,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Kept on the tombstone.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Purge a source, its text and its judgments for good, as a takedown requires.

    Example: curate forget https://youtu.be/jNQXAC9IVRw --reason "the uploader asked"
    """
    from toxcurate.workflows import forget as forgetting

    result = forgetting.forget(open_workspace(ctx), source, reason=reason, confirm=None if yes else _ask)
    done = result.takedown
    if as_json:
        print_json({**asdict(done), "studio_tasks": result.studio_tasks, "unfinished": result.unfinished})
    elif done.already_forgotten:
        print(f"{done.source} was forgotten before. Label Studio tasks deleted now: {result.studio_tasks:,}.")
    else:
        print(f"Forgot {_described(done)}. Label Studio tasks deleted: {result.studio_tasks:,}.")
        print("Earlier exports, reports, tables and backups still hold it: remake or delete them.")
    if done.copies:
        print(f"The same recording is also in {', '.join(done.copies)}. Forget those too.", file=sys.stderr)
    if result.unfinished:
        raise CurateError(f"{' '.join(result.unfinished)} Then run `curate forget {done.source}` again.")


def _described(takedown: "Takedown") -> str:
    items, judgments = counted(takedown.items, "item"), counted(takedown.judgments, "judgment")
    return f"{takedown.source}, with {items} and {judgments}"


def _ask(takedown: "Takedown") -> bool:
    title = f' ("{takedown.title}")' if takedown.title else ""
    print(printable(f"This deletes {_described(takedown)}{title}, and cannot be undone."), file=sys.stderr)
    print("Forget it? [y/N] ", end="", file=sys.stderr, flush=True)
    if not (reply := sys.stdin.readline()):
        raise CurateError("Nothing was forgotten, since nobody confirmed. In a script, pass --yes.")
    return reply.strip().lower() in ("y", "yes")
