"""From sources to items: `curate scrape`, `transcribe`, `cut`, `run` and `adapt`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import toxcurate as tc
from toxcurate.cli.options import (
    Commands,
    CommandWithRay,
    OnlyOption,
    RayOption,
    open_workspace,
    ray_choice,
    wants_json,
)
from toxcurate.cli.printing import print_json, print_outcomes, print_rows
from toxcurate.options import ScrapeOptions

app = Commands()

SourcesArgument = Annotated[
    list[str] | None,
    Argument(
        metavar="[SOURCE]...",
        help="Video, playlist or channel addresses; local files or folders; tables of comments or files.",
        show_default=False,
    ),
]
ModelOption = Annotated[
    str | None,
    Option(
        metavar="ID",
        help="A Whisper checkpoint's Hugging Face name or folder. Default: the recipe's, "
        "openai/whisper-large-v3-turbo unless you change it.",
    ),
]
SubtitlesOption = Annotated[
    bool | None,
    Option(
        "--subtitles/--no-subtitles",
        help="Take the words from the SRT, VTT or Whisper JSON file that lay beside a local file.",
        show_default=False,
    ),
]
ClipsOption = Annotated[
    bool, Option("--clips/--no-clips", help="Encode every clip now, or each when it is first needed.")
]


@app.command()
def scrape(options: ScrapeOptions, sources: SourcesArgument = None) -> None:
    """Fetch videos or their comments, or copy local media into the workspace.

    \b
    Examples:
      curate scrape https://youtu.be/jNQXAC9IVRw recordings/
      curate scrape --search "hindi roast" --limit 50 --max-duration 900
    """
    from toxcurate.curate.scraping import iter_scrape

    print_outcomes(iter_scrape(open_workspace(), sources or (), options))


@app.command(cls=CommandWithRay)
def transcribe(
    model: ModelOption = None,
    subtitles: SubtitlesOption = None,
    sources: OnlyOption = None,
    language: Annotated[
        str | None,
        Option(
            metavar="CODE",
            help="With --source: its language from now on, such as ta. `auto` returns it to the recipe's.",
        ),
    ] = None,
    ray: RayOption = None,
) -> None:
    """Turn speech into timed words, and group them into items.

    Example: curate transcribe --model openai/whisper-small
    """
    from toxcurate.curate.transcription import with_items
    from toxcurate.curate.transcripts.stage import TranscriptionStage

    workspace = open_workspace()
    transcribed = TranscriptionStage(workspace, model, subtitles).run(sources, ray_choice(ray), language)
    print_outcomes(with_items(workspace, transcribed))


@app.command(cls=CommandWithRay)
def cut(clips: ClipsOption = True, sources: OnlyOption = None, ray: RayOption = None) -> None:
    """Make the items and encode their clips.

    Items that were edited or sent to annotators stay as they are.

    Example: curate cut
    """
    from toxcurate.curate.cutting import iter_cut

    print_outcomes(iter_cut(open_workspace(), sources, clips=clips, ray=ray_choice(ray)))


@app.command(cls=CommandWithRay)
def run(
    options: ScrapeOptions,
    sources: SourcesArgument = None,
    model: ModelOption = None,
    subtitles: SubtitlesOption = None,
    clips: ClipsOption = True,
    ray: RayOption = None,
) -> None:
    """Scrape, transcribe and cut, all at the same time.

    It also takes up sources that still wait to be transcribed or cut, and with no SOURCE does only that.

    Example: curate run https://youtu.be/jNQXAC9IVRw recordings/
    """
    from toxcurate.curate.pipeline import iter_run

    workspace, cluster = open_workspace(), ray_choice(ray)
    outcomes = iter_run(
        workspace, sources or (), options, model=model, subtitles=subtitles, clips=clips, ray=cluster
    )
    print_outcomes(outcomes)


@app.command()
def adapt(
    out: Annotated[Path, Option(metavar="FOLDER", help="Where to save the adapted model.")],
    model: ModelOption = None,
    hold_out: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="Score on this speaker or source. May be repeated. Default: about an eighth."
        ),
    ] = None,
    epochs: Annotated[int, Option(metavar="N", help="Go through the speech N times.")] = 2,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a model that was adapted into this folder before.")
    ] = False,
) -> None:
    """Fine-tune the transcriber on corrected transcripts and a corpus's own text.

    It scores the model before and after on speech that it held out, and says whether to use it.

    Example: curate adapt --out models/ours
    """
    result = tc.adapt(
        open_workspace(), out, model=model, hold_out=hold_out or (), epochs=epochs, overwrite=overwrite
    )
    if wants_json():
        print_json(result)
        return
    print(f"Held out by {result.held_out_by}: {result.held_out_seconds:,.0f} s of speech.")
    scores = ("before", result.cer_before, result.wer_before), ("after", result.cer_after, result.wer_after)
    print_rows({"model": name, "CER": f"{cer:.1%}", "WER": f"{wer:.1%}"} for name, cer, wer in scores)
    if result.word_shift is not None:
        print(f"Word times moved by a median of {1000 * result.word_shift:.0f} ms.")
    if result.recommended:
        command = shlex.join(["curate", "transcribe", "--model", result.model])
        print(f"Recommended for speech like this. {result.verdict} To use it: {command}")
    else:
        print(f"Not recommended. {result.verdict} Keep to {result.base_model}.")
