"""`curate demo`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from toxcurate.cli.common import JsonOption, print_json, workspace_root

app = typer.Typer()


@app.command()
def demo(
    ctx: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="A new folder. Default: toxcurate-demo.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="ID", help="Default: openai/whisper-base.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Take a small synthetic sample through every stage.

    Example: curate demo
    """
    from toxcurate.workflows.demo import DEFAULT_FOLDER, DEFAULT_MODEL, demo

    named = workspace_root(ctx) if workspace_root(ctx) != Path() else DEFAULT_FOLDER
    done = demo(folder or named, model or DEFAULT_MODEL)
    if as_json:
        print_json(asdict(done))
        return
    kappas = (f"{task} {'undefined' if k is None else f'{k:.2f}'}" for task, k in done.fleiss_kappa.items())
    print(
        f"\n{done.videos} videos gave {done.words} words, {done.items} clips, {done.judgments} judgments "
        f"and {done.labels} labels.\n"
        f"Fleiss' kappa: {', '.join(kappas)}.\n"
        f"Splits: {', '.join(f'{split} {rows}' for split, rows in done.splits.items())}.\n"
        f"{done.note}\n\n"
        f"Dataset and its card  {done.dataset}\n"
        f"Report                {done.report}\n"
        f"Workspace             {done.workspace}\n\n"
        "In the workspace, try `curate status` and `curate list items`. To see the form, run\n"
        "`curate annotate serve`, and get a login from `curate annotate add scripted-1` in another terminal."
    )
