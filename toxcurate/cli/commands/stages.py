"""`curate transcribe`, `curate cut` and `curate run`."""

from typing import TYPE_CHECKING, Annotated

import typer

from toxcurate.cli.commands.scrape import SourcesArgument, with_scrape_options
from toxcurate.cli.common import JsonOption, open_workspace, print_outcomes, print_stage_outcomes
from toxcurate.cli.ray_option import CommandWithRay, RayOption, ray_choice

if TYPE_CHECKING:
    from toxcurate.curate.scraping import ScrapeOptions

app = typer.Typer()

ModelOption = Annotated[
    str | None,
    typer.Option(
        metavar="ID",
        help="A Whisper checkpoint's Hugging Face name or folder. Default: the recipe's, "
        "openai/whisper-large-v3-turbo unless you change it.",
    ),
]
SubtitlesOption = Annotated[
    bool | None,
    typer.Option(
        "--subtitles/--no-subtitles",
        help="Take the words from the SRT, VTT or Whisper JSON file that lay beside a local file.",
        show_default=False,
    ),
]
ClipsOption = Annotated[
    bool, typer.Option("--clips/--no-clips", help="Encode every clip now, or each when it is first needed.")
]
OnlyOption = Annotated[
    list[str] | None, typer.Option("--source", metavar="ID", help="Only this source. May be repeated.")
]


@app.command(cls=CommandWithRay)
def transcribe(
    ctx: typer.Context,
    model: ModelOption = None,
    subtitles: SubtitlesOption = None,
    sources: OnlyOption = None,
    language: Annotated[
        str | None,
        typer.Option(
            metavar="CODE",
            help="With --source: its language from now on, such as ta. `auto` returns it to the recipe's.",
        ),
    ] = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn speech into timed words, and group them into items.

    Example: curate transcribe --model openai/whisper-small
    """
    from toxcurate.curate.transcription import with_items
    from toxcurate.curate.transcripts.stage import TranscriptionStage

    workspace = open_workspace(ctx)
    transcribed = TranscriptionStage(workspace, model, subtitles).run(sources, ray_choice(ray), language)
    print_outcomes(with_items(workspace, transcribed), as_json)


@app.command(cls=CommandWithRay)
def cut(
    ctx: typer.Context,
    clips: ClipsOption = True,
    sources: OnlyOption = None,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make the items and encode their clips.

    Items that were edited or sent to annotators stay as they are.

    Example: curate cut
    """
    from toxcurate.curate.cutting import iter_cut

    print_outcomes(iter_cut(open_workspace(ctx), sources, clips=clips, ray=ray_choice(ray)), as_json)


@app.command(cls=CommandWithRay)
@with_scrape_options
def run(
    ctx: typer.Context,
    options: "ScrapeOptions",
    sources: SourcesArgument = None,
    model: ModelOption = None,
    subtitles: SubtitlesOption = None,
    clips: ClipsOption = True,
    ray: RayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Scrape, transcribe and cut, all at the same time.

    It also takes up sources that still wait to be transcribed or cut, and with no SOURCE does only that.

    Example: curate run https://youtu.be/jNQXAC9IVRw recordings/
    """
    from toxcurate.curate.pipeline import iter_run

    outcomes = iter_run(
        open_workspace(ctx),
        sources or (),
        options,
        model=model,
        subtitles=subtitles,
        clips=clips,
        ray=ray_choice(ray),
    )
    print_stage_outcomes(outcomes, as_json)
