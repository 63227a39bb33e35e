"""The commands that find, play and correct items."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, confirm

import toxcurate as tc
from toxcurate.cli.options import Commands, open_workspace
from toxcurate.cli.printing import print_notes, print_result, print_rows
from toxcurate.wording import counted

app = Commands()

ITEM_COLUMNS = ["id", "source", "start", "end", "flags", "suspected", "text"]
SourceOption = Annotated[
    str | None, Option(metavar="NAME", help="Only this source: its id, title or file name.")
]


@app.command()
def review(
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, show_default=False, help="Default: any that is free.")
    ] = 0,
) -> None:
    """Serve a page on which to play, search and correct the items.

    Only this machine can reach it, and only by the address that is printed. Ctrl-C stops it.

    Example: curate review
    """
    with tc.review(open_workspace(), port=port) as page:
        print_result(
            {"url": page.url}, f"Open {page.url}", "Ctrl-C stops the page. Every edit is saved at once."
        )
        sys.stdout.flush()
        page.wait()


@app.command()
def search(
    words: Annotated[list[str], Argument(metavar="WORDS", help="An item must hold all of them.")],
    source: SourceOption = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Show only the N nearest.")] = None,
) -> None:
    """Find the items that hold some words, in any script or near spelling.

    The nearest spellings come first.

    Example: curate search bewakoof
    """
    print_rows(tc.search(open_workspace(), words, source, limit=limit), ITEM_COLUMNS)


@app.command()
def edit(
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the items to this table, such as an .xlsx or .csv.")
    ] = None,
    apply: Annotated[Path | None, Option(metavar="FILE", help="Read an edited table back in.")] = None,
    undo: Annotated[bool, Option("--undo", help="Take back the last edit, of a table or the page.")] = False,
    source: SourceOption = None,
    flagged: Annotated[bool, Option("--flagged", help="With --out: only items with flags.")] = False,
    yes: Annotated[
        bool, Option("--yes", "-y", help="Go ahead even if labels or answers are dropped.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would change; store nothing.")] = False,
) -> None:
    """Mend text, spans and flags in a spreadsheet.

    To split an item, copy its row and change the times. To merge items, put their ids in one item cell.

    Example: curate edit --out items.xlsx, and later curate edit --apply items.xlsx
    """
    from toxcurate.curate.editing.history import CostlyEdit

    if (out is not None) + (apply is not None) + undo != 1:
        raise BadParameter("give either --out FILE, --apply FILE or --undo")
    run = partial(
        tc.edit,
        open_workspace(),
        out=out,
        apply=apply,
        undo=undo,
        source=source,
        flagged=flagged,
        dry_run=dry_run,
    )
    try:
        done = run(yes=yes)
    except CostlyEdit as refusal:
        if not (sys.stdin.isatty() and confirm(f"{refusal.warning} Go ahead?", err=True)):
            raise
        done = run(yes=True)
    if isinstance(done, int):
        print_result({"file": out, "rows": done}, f"Wrote {counted(done, 'item')} to {out}.")
        return
    what = "Took back the last edit" if undo else counted(done.rows, "row")
    lines = [f"{what}: {done.changes}."]
    if done.cost:
        lines.append(f"This drops {done.cost}.")
    if dry_run:
        lines.append("That was a dry run: nothing was changed.")
    print_result(done, *lines)
    if done.cost and not (undo or dry_run):
        print_notes("`curate edit --undo` brings them back.")
