"""`curate edit`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_json
from toxcurate.wording import counted

app = typer.Typer()


@app.command()
def edit(
    ctx: typer.Context,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the items to this table.")] = None,
    apply: Annotated[Path | None, typer.Option(metavar="FILE", help="Read an edited table back in.")] = None,
    source: Annotated[str | None, typer.Option(metavar="ID", help="With --out: only this source.")] = None,
    flagged: Annotated[bool, typer.Option("--flagged", help="With --out: only items with flags.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Mend text, spans and flags in a spreadsheet.

    To split an item, copy its row and change the times. To merge items, put their ids in one item cell.

    Example: curate edit --out items.csv, and later curate edit --apply items.csv
    """
    if (out is None) == (apply is None):
        raise typer.BadParameter("give either --out FILE or --apply FILE")
    from toxcurate.curate.editing import apply_edits, export_edits

    workspace = open_workspace(ctx)
    if out is not None:
        count = export_edits(workspace, out, source=source, flagged=flagged)
        row, sentence = {"file": str(out), "rows": count}, f"Wrote {counted(count, 'item')} to {out}."
    elif apply is not None:
        summary = apply_edits(workspace, apply)
        row = asdict(summary)
        changes = ", ".join(f"{count:,} {name}" for name, count in row.items() if name != "rows")
        sentence = f"{counted(summary.rows, 'row')}, {changes}."
    if as_json:
        print_json(row)
    else:
        print(sentence)
