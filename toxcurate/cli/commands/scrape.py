"""`curate scrape`, and its options for any other command that scrapes."""

import functools
import inspect
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_outcomes

if TYPE_CHECKING:
    from toxcurate.curate.scraping import ScrapeOptions

app = typer.Typer()

SourcesArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SOURCE]...",
        help="Video, playlist or channel addresses; local files or folders; tables of comments or files.",
        show_default=False,
    ),
]


def _option(metavar: str, help: str, **settings: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False, **settings)


def _day(help: str) -> Any:
    return _option("YYYY-MM-DD", help, formats=["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d"])


def _scrape_options(
    search: Annotated[list[str] | None, _option("WORDS", "Search YouTube. May be repeated.")] = None,
    from_file: Annotated[
        list[Path] | None, _option("LIST", "A video on each line, or a table with a url or id column.")
    ] = None,
    limit: Annotated[
        int | None, _option("N", "Videos from each playlist, channel, folder, list or search (there: 20).")
    ] = None,
    min_duration: Annotated[float | None, _option("SECONDS", "Leave out shorter videos.")] = None,
    max_duration: Annotated[float | None, _option("SECONDS", "Leave out longer videos.")] = None,
    after: Annotated[datetime | None, _day("Only videos from this day on.")] = None,
    before: Annotated[datetime | None, _day("Only videos up to this day.")] = None,
    creative_commons: Annotated[
        bool, typer.Option("--creative-commons", help="Only videos with a Creative Commons licence.")
    ] = False,
    height: Annotated[int, typer.Option(metavar="PIXELS", help="The picture size to prefer.")] = 480,
    max_comments: Annotated[int | None, _option("N", "Comments to fetch from each video.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be fetched; store nothing.")
    ] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Ask again for removed and private videos.")] = False,
    pause: Annotated[float | None, _option("SECONDS", "From one video to the next (YouTube: 15).")] = None,
    cookies: Annotated[Path | None, _option("FILE", "A cookies.txt file. It is only read.")] = None,
    cookies_from_browser: Annotated[
        str | None, _option("BROWSER", "Take the cookies from a browser.")
    ] = None,
    proxy: Annotated[str | None, _option("URL", "An HTTP or SOCKS proxy.")] = None,
    ytdlp: Annotated[
        list[str] | None, _option("OPTIONS", 'Other options for yt-dlp, as in --ytdlp "--limit-rate 2M".')
    ] = None,
) -> None:
    """Only its signature is used: an option for each field of `ScrapeOptions`."""


def with_scrape_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options of `curate scrape`, as one `ScrapeOptions` in its parameter `options`."""
    shared = inspect.signature(_scrape_options).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        from toxcurate.curate.scraping import ScrapeOptions

        given["ytdlp"] = " ".join(given["ytdlp"] or ())
        options = ScrapeOptions.of(**{name: given.pop(name) for name in shared})
        command(options=options, **given)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


@app.command()
@with_scrape_options
def scrape(
    ctx: typer.Context, options: "ScrapeOptions", sources: SourcesArgument = None, as_json: JsonOption = False
) -> None:
    """Fetch videos or their comments, or copy local media into the workspace.

    \b
    Examples:
      curate scrape https://youtu.be/jNQXAC9IVRw recordings/
      curate scrape --search "hindi roast" --limit 50 --max-duration 900
    """
    from toxcurate.curate.scraping import iter_scrape

    print_outcomes(iter_scrape(open_workspace(ctx), sources or (), options), as_json)
