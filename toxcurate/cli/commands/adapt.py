"""`curate adapt`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from toxcurate.cli.commands.stages import ModelOption
from toxcurate.cli.common import JsonOption, open_workspace, print_json, print_rows

app = typer.Typer()


@app.command()
def adapt(
    ctx: typer.Context,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to save the adapted model.")],
    model: ModelOption = None,
    hold_out: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Score on this speaker or source. May be repeated. Default: about an eighth."
        ),
    ] = None,
    epochs: Annotated[int, typer.Option(metavar="N", help="Go through the speech N times.")] = 2,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model that was adapted into this folder before.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Fine-tune the transcriber on corrected transcripts and a corpus's own text.

    It scores the model before and after on speech that it held out, and says whether to use it.

    Example: curate adapt --out models/ours
    """
    from toxcurate.curate import adaptation

    result = adaptation.adapt(
        open_workspace(ctx), out, model=model, hold_out=hold_out or (), epochs=epochs, overwrite=overwrite
    )
    if as_json:
        print_json(asdict(result))
        return
    print(f"Held out by {result.held_out_by}: {result.held_out_seconds:,.0f} s of speech.")
    scores = ("before", result.cer_before, result.wer_before), ("after", result.cer_after, result.wer_after)
    print_rows(
        ({"model": name, "CER": f"{cer:.1%}", "WER": f"{wer:.1%}"} for name, cer, wer in scores), False
    )
    if result.word_shift is not None:
        print(f"Word times moved by a median of {1000 * result.word_shift:.0f} ms.")
    if result.recommended:
        command = shlex.join(["curate", "transcribe", "--model", result.model])
        print(f"Recommended for speech like this. {result.verdict} To use it: {command}")
    else:
        print(f"Not recommended. {result.verdict} Keep to {result.base_model}.")
