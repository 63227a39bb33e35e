"""Tables of several models: `curate compare`, `grid` and `compress`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import toxcurate as tc
from toxcurate.cli.commands.models import (
    DatasetArgument,
    MapOption,
    SplitOption,
    TrustOption,
    read_mapping,
    read_pair,
    read_settings,
)
from toxcurate.cli.options import ColumnOption, Commands, read_columns, wants_json
from toxcurate.cli.printing import print_json, print_notes, print_rows
from toxcurate.errors import CurateError
from toxcurate.options import CompressOptions

if TYPE_CHECKING:
    from toxcurate.models.comparing import Comparison

app = Commands()

LatexOption = Annotated[bool, Option("--latex", help="Print LaTeX in place of Markdown.")]


@app.command()
def compare(
    runs: Annotated[
        list[Path],
        Argument(
            metavar="RUN...", help="Runs, repeated runs, tables of predictions, Hugging Face classifiers."
        ),
    ],
    dataset: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Default: each run's own. Repeat it for a column each.")
    ] = None,
    split: SplitOption = "test",
    metric: Annotated[
        str, Option(metavar="NAME", help="macro_f1, weighted_f1, accuracy, or another score of `evaluate`.")
    ] = "macro_f1",
    pairs: MapOption = None,
    columns: ColumnOption = None,
    plots: Annotated[
        Path | None, Option(metavar="DIR", help="Draw all the ROC curves together there.")
    ] = None,
    latex: LatexOption = False,
    trust: TrustOption = None,
) -> None:
    """Put models in one table, with the baselines and a test of each against the best.

    Example: curate compare runs/mbert runs/ensemble --metric weighted_f1 --latex
    """
    tc.trust_models(*trust or ())
    table = tc.compare(
        runs,
        dataset or None,
        split,
        metric,
        mapping=read_mapping(pairs),
        columns=read_columns(columns),
        plots=plots,
    )
    _print_comparison(table, latex)


def _print_comparison(table: "Comparison", latex: bool) -> None:
    if wants_json():
        print_rows(table.rows)
    else:
        print(table.latex() if latex else table.markdown())


@app.command()
def grid(
    file: Annotated[
        str | None, Argument(help="A grid's TOML file, or a bundled grid's name. Default: list those.")
    ] = None,
    dataset: Annotated[Path | None, Argument(help="A folder that `curate export` wrote.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The folder to train into.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="For every cell. Repeatable.")
    ] = None,
    swap: Annotated[
        list[str] | None, Option(metavar="OLD=NEW", help="Use another encoder for OLD. Repeatable.")
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="ENTRY", help="Keep this entry of its axis. Repeatable.")
    ] = None,
    runs: Annotated[int | None, Option(metavar="N", min=1, help="Default: the grid's.")] = None,
    list_only: Annotated[bool, Option("--list", help="Show the cells, and train none.")] = False,
    discard_weights: Annotated[
        bool, Option("--discard-weights", help="Delete a cell's weights once it is scored.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Train every cell afresh.")] = False,
    latex: LatexOption = False,
    trust: TrustOption = None,
) -> None:
    """Train every cell of a paper's table, or of your own, and print it.

    The same command again resumes.

    Example: curate grid toxvidlm-table-4 dataset --out runs/ablation --runs 3
    """
    from toxcurate.models import grid as grids

    if file is None:
        bundled = {name: grids.load_grid(name) for name in grids.bundled_grids()}
        print_rows(
            {"grid": name, "cells": len(grids.list_cells(each)), "runs": each.runs, "title": each.title}
            for name, each in bundled.items()
        )
        return
    settings = read_settings(assignments, trust)
    swaps = dict(read_pair("--swap", "OLD=NEW", text) for text in swap or ())
    if list_only:
        cells = grids.list_cells(grids.load_grid(file), settings, swaps, only or ())
        print_rows(({"cell": c.name, "model": c.model, "settings": c.settings} for c in cells), exact=True)
        return
    if dataset is None or out is None:
        raise CurateError("Give a dataset and --out DIR, or add --list to see the cells.")
    result = tc.grid(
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
    if result.comparison:
        _print_comparison(result.comparison, latex)
    for cell, error in result.failures.items():
        print_notes(f"Error: {cell}: {error}")
        if wants_json():
            print_json({"model": cell, "error": error})
    if result.failures:
        raise Exit(1)


@app.command()
def compress(
    options: CompressOptions,
    run: Annotated[Path, Argument(help="A wav2vec2 run.")],
    dataset: DatasetArgument = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Default: RUN/compressed.")] = None,
    variants: Annotated[
        list[str] | None,
        Option(
            "--variant",
            metavar="NAME",
            help="smallest, or steps as in distilled-pruned-int8. Repeatable. Default: all.",
        ),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change a setting of the student. Repeatable."),
    ] = None,
) -> None:
    """Distil, prune and quantise a speech model for ONNX Runtime, and compare the results.

    Each variant is a run that `predict` and `evaluate` take. The same command again only times them.

    Example: curate compress runs/wav2vec2 --variant int8 --variant smallest
    """
    from toxcurate.models.compression import VARIANTS
    from toxcurate.models.settings import parse_assignments

    student = parse_assignments(assignments or ())
    print_rows(tc.compress(run, dataset, out, variants or VARIANTS, student=student, options=options))
