"""`curate compress`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from toxcurate.cli.common import JsonOption, print_rows

app = typer.Typer()


@app.command()
def compress(
    run: Annotated[Path, typer.Argument(help="A wav2vec2 run.")],
    dataset: Annotated[Path | None, typer.Argument(help="Default: the one it was trained on.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: RUN/compressed.")] = None,
    variants: Annotated[
        list[str] | None,
        typer.Option(
            "--variant",
            metavar="NAME",
            help="smallest, or steps as in distilled-pruned-int8. Repeatable. Default: all.",
        ),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the student. Repeatable."),
    ] = None,
    sparsity: Annotated[float, typer.Option(metavar="SHARE", help="The share of weights to prune.")] = 0.5,
    split: Annotated[str, typer.Option(metavar="NAME", help="The split to score and time.")] = "test",
    timed_clips: Annotated[int, typer.Option(metavar="N", help="Time at most N of its clips.")] = 100,
    threads: Annotated[int, typer.Option(metavar="N", help="Time with N threads.")] = 1,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Make the models again.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Distil, prune and quantise a speech model for ONNX Runtime, and compare the results.

    Each variant is a run that `predict` and `evaluate` take. The same command again only times them.

    Example: curate compress runs/wav2vec2 --variant int8 --variant smallest
    """
    from toxcurate.models import compression
    from toxcurate.models.settings import parse_assignments

    lines = compression.compress(
        run,
        dataset,
        out,
        variants or compression.VARIANTS,
        student=parse_assignments(assignments or ()),
        sparsity=sparsity,
        split=split,
        timed_clips=timed_clips,
        threads=threads,
        overwrite=overwrite,
    )
    print_rows(map(asdict, lines), as_json)
