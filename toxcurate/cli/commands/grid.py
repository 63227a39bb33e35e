"""`curate grid`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from toxcurate.cli.commands.models import TrustOption, trust_named
from toxcurate.cli.common import JsonOption, print_json, print_rows, printable
from toxcurate.errors import CurateError

app = typer.Typer()


@app.command()
def grid(
    file: Annotated[
        str | None, typer.Argument(help="A grid's TOML file, or a bundled grid's name. Default: list those.")
    ] = None,
    dataset: Annotated[Path | None, typer.Argument(help="A folder that `curate export` wrote.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder to train into.")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="For every cell. Repeatable.")
    ] = None,
    swap: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Use another encoder for OLD. Repeatable.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ENTRY", help="Keep this entry of its axis. Repeatable.")
    ] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", min=1, help="Default: the grid's.")] = None,
    list_only: Annotated[bool, typer.Option("--list", help="Show the cells, and train none.")] = False,
    discard_weights: Annotated[
        bool, typer.Option("--discard-weights", help="Delete a cell's weights once it is scored.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Train every cell afresh.")] = False,
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX in place of Markdown.")] = False,
    trust: TrustOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train every cell of a paper's table, or of your own, and print it.

    The same command again resumes.

    Example: curate grid toxvidlm-table-4 dataset --out runs/ablation --runs 3
    """
    from toxcurate.models import grid as grids
    from toxcurate.models.settings import parse_assignments

    if file is None:
        bundled = {name: grids.load_grid(name) for name in grids.bundled_grids()}
        lines = (
            {"grid": name, "cells": len(grids.list_cells(each)), "runs": each.runs, "title": each.title}
            for name, each in bundled.items()
        )
        print_rows(lines, as_json)
        return
    settings, swaps = parse_assignments(assignments or ()), dict(map(_read_swap, swap or ()))
    if list_only:
        cells = grids.list_cells(grids.load_grid(file), settings, swaps, only or ())
        print_rows(({"cell": c.name, "model": c.model, "settings": c.settings} for c in cells), as_json)
        return
    if dataset is None or out is None:
        raise CurateError("Give a dataset and --out DIR, or add --list to see the cells.")
    trust_named(trust, assignments)
    result = grids.run_grid(
        file,
        dataset,
        out,
        settings,
        swaps=swaps,
        only=only or (),
        runs=runs,
        discard_weights=discard_weights,
        overwrite=overwrite,
    )
    if (table := result.comparison) and as_json:
        print_rows(table.rows, as_json)
    elif table:
        print(table.latex() if latex else table.markdown())
    for cell, error in result.failures.items():
        print(printable(f"Error: {cell}: {error}"), file=sys.stderr)
        if as_json:
            print_json({"model": cell, "error": error})
    if result.failures:
        raise typer.Exit(1)


def _read_swap(text: str) -> tuple[str, str]:
    old, _, new = (part.strip() for part in text.partition("="))
    if not (old and new):
        raise CurateError(f"Cannot read --swap {text!r}. Write it as OLD=NEW.")
    return old, new
