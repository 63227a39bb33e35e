"""The commands that find, play and correct items."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

import toxcurate as tc
from toxcurate.cli.options import Commands, open_workspace
from toxcurate.cli.printing import print_result
from toxcurate.wording import counted

app = Commands()


@app.command()
def edit(
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the items to this table.")] = None,
    apply: Annotated[Path | None, Option(metavar="FILE", help="Read an edited table back in.")] = None,
    source: Annotated[str | None, Option(metavar="ID", help="With --out: only this source.")] = None,
    flagged: Annotated[bool, Option("--flagged", help="With --out: only items with flags.")] = False,
) -> None:
    """Mend text, spans and flags in a spreadsheet.

    To split an item, copy its row and change the times. To merge items, put their ids in one item cell.

    Example: curate edit --out items.csv, and later curate edit --apply items.csv
    """
    if (out is None) == (apply is None):
        raise BadParameter("give either --out FILE or --apply FILE")
    done = tc.edit(open_workspace(), out=out, apply=apply, source=source, flagged=flagged)
    if isinstance(done, int):
        print_result({"file": out, "rows": done}, f"Wrote {counted(done, 'item')} to {out}.")
    else:
        changes = ", ".join(f"{count:,} {name}" for name, count in asdict(done).items() if name != "rows")
        print_result(done, f"{counted(done.rows, 'row')}, {changes}.")
