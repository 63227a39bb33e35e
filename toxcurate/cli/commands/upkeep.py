"""`curate forget`, `doctor` and `backup`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import toxcurate as tc
from toxcurate.cli.options import Commands, open_workspace, wants_json, workspace_root
from toxcurate.cli.printing import print_json, print_notes, print_result, print_rows
from toxcurate.errors import CurateError
from toxcurate.wording import counted

if TYPE_CHECKING:
    from toxcurate.workflows.forget import Takedown

app = Commands()


@app.command()
def forget(
    source: Annotated[str, Argument(metavar="SOURCE", help="A source's id, address, title or file.")],
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask for confirmation.")] = False,
    reason: Annotated[str | None, Option(metavar="TEXT", help="Kept on the tombstone.")] = None,
) -> None:
    """Purge a source, its text and its judgments for good, as a takedown requires.

    Example: curate forget https://youtu.be/jNQXAC9IVRw --reason "the uploader asked"
    """
    result = tc.forget(open_workspace(), source, reason=reason, confirm=None if yes else _ask)
    done = result.takedown
    if wants_json():
        fields = asdict(result)
        print_json(fields.pop("takedown") | fields)
    elif done.already_forgotten:
        print(f"{done.source} was forgotten before. Label Studio tasks deleted now: {result.studio_tasks:,}.")
    else:
        print(f"Forgot {_described(done)}. Label Studio tasks deleted: {result.studio_tasks:,}.")
    if not wants_json():
        outputs = {
            "export": result.exports,
            "backup": result.backups,
            "report": result.reports,
            "table": result.tables,
            "adapted model": result.models,
        }
        for kind, paths in outputs.items():
            for path in paths:
                print(f"The {kind} {path} still holds it: remake or delete it.")
        print("Models trained on exports, and any copied or moved files, were not checked.")
    if done.copies:
        print_notes(f"Some of this recording is also in {', '.join(done.copies)}. Forget those too.")
    if result.unfinished:
        raise CurateError(f"{' '.join(result.unfinished)} Then run `curate forget {done.source}` again.")


def _described(takedown: "Takedown") -> str:
    items, judgments = counted(takedown.items, "item"), counted(takedown.judgments, "judgment")
    return f"{takedown.source}, with {items} and {judgments}"


def _ask(takedown: "Takedown") -> bool:
    title = f' ("{takedown.title}")' if takedown.title else ""
    print_notes(f"This deletes {_described(takedown)}{title}, and cannot be undone.")
    print("Forget it? [y/N] ", end="", file=sys.stderr, flush=True)
    if not (reply := sys.stdin.readline()):
        raise CurateError("Nothing was forgotten, since nobody confirmed. In a script, pass --yes.")
    return reply.strip().lower() in ("y", "yes")


@app.command()
def doctor(
    speech: Annotated[bool, Option(help="Transcribe a minute of known speech, to check the runtime.")] = True,
) -> None:
    """Check the installation and the workspace, and repair what can be recomputed.

    Example: curate -w roasts doctor
    """
    from toxcurate.workspace.store import RECIPE_FILE

    root = workspace_root()
    workspace = open_workspace() if root != Path() or (root / RECIPE_FILE).exists() else None
    findings = tc.doctor(workspace, speech=speech)
    print_rows(findings)
    if any(finding.status == "failed" for finding in findings):
        raise Exit(1)


@app.command()
def backup(folder: Annotated[Path, Argument(metavar="DIR", help="A new folder.")]) -> None:
    """Copy all human work, with the settings and logins but without the media.

    Example: curate backup ../roasts-monday
    """
    made = tc.backup(open_workspace(), folder)
    said = f"Backed up to {made.folder}. Judgments: {made.judgments:,}; corrections: {made.corrections:,}."
    print_result(made, said, "It holds the workspace's passwords: keep it private.")
