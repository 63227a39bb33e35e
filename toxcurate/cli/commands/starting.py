"""`curate demo` and `curate init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import toxcurate as tc
from toxcurate.cli.options import Commands, wants_json, workspace_root
from toxcurate.cli.printing import print_json, print_result

app = Commands()


@app.command()
def demo(
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="A new folder. Default: toxcurate-demo.")
    ] = None,
    model: Annotated[str | None, Option(metavar="ID", help="Default: openai/whisper-base.")] = None,
) -> None:
    """Take a small synthetic sample through every stage.

    Example: curate demo
    """
    from toxcurate.workflows.demo import DEFAULT_FOLDER, DEFAULT_MODEL

    named = workspace_root() if workspace_root() != Path() else DEFAULT_FOLDER
    done = tc.demo(folder or named, model or DEFAULT_MODEL)
    if wants_json():
        print_json(done)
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


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder to make.")],
    recipe: Annotated[
        str,
        Option(
            metavar="NAME|FILE",
            help="toxcmm, mmob, detoxy, dravidian-sentiment, dravidian-homophobia, or your own TOML file.",
        ),
    ],
    language: Annotated[
        str | None, Option(metavar="CODE", help="The spoken language. Default: detect it per video.")
    ] = None,
) -> None:
    """Make a workspace.

    Example: curate init roasts --recipe toxcmm --language hi
    """
    with tc.init(folder, recipe, language) as workspace:
        made = workspace.recipe
        print_result(
            {"workspace": workspace.root, "recipe": made.name, "language": made.language},
            f"{folder} is a {made.name} workspace. Its settings are in {folder / 'curate.toml'}.",
            "Next, in that folder: `curate run URL_OR_FILE...`, or `curate import` for labelled files.",
        )
