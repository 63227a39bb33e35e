"""What commands share: the workspace, `--json`, `--ray [ADDRESS]`, and the options of scraping."""

import functools
import inspect
import re
from collections.abc import Callable
from contextvars import ContextVar
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Context, Option, Typer
from typer.core import TyperCommand

import toxcurate as tc

_JsonOption = Annotated[bool, Option("--json", help="Print JSON Lines, and nothing else, on stdout.")]
OnlyOption = Annotated[
    list[str] | None,
    Option("--source", metavar="NAME", help="Only this source: its id, title or file name. May be repeated."),
]
RayOption = Annotated[
    str | None,
    Option(
        metavar="[ADDRESS]",
        help="Transcribe and encode on a Ray cluster: HOST:PORT, ray://HOST:PORT or auto. "
        "With no address: $RAY_ADDRESS, or else Ray on this machine alone.",
    ),
]
ColumnOption = Annotated[
    list[str] | None,
    Option(
        "--column", metavar="ROLE=COLUMN", help="A table's column for a role. ROLE= says that it has none."
    ),
]
SiteOption = Annotated[
    str | None, Option(metavar="youtube", help="The site of the videos whose ids a table has.")
]
RenameOption = Annotated[
    list[str] | None, Option("--map", metavar="[TASK:]VALUE=CLASS", help="Rename a value. May be repeated.")
]
MissingOption = Annotated[
    list[str] | None, Option(metavar="[TASK:]VALUE", help="A value that is no answer. May be repeated.")
]


def answers_option(name: str, help: str) -> Any:
    return Option(name, metavar="[TASK=]COLUMN,...", help=help)


VotesOption = Annotated[list[str] | None, answers_option("--votes", "A column per rater, or one of lists.")]
CountsOption = Annotated[list[str] | None, answers_option("--counts", "A column per class, with its votes.")]
SharesOption = Annotated[list[str] | None, answers_option("--share", "The share of raters who said yes.")]

_ADDRESS = re.compile(r"auto|local|ray://.*|([\w.-]+|\[[\da-fA-F:]+\]):\d+")
_running: ContextVar[Context] = ContextVar("command")


class Commands(Typer):
    """A group whose commands all take `--json`.

    One with a parameter `options` also takes those of `curate scrape`, and gets them as one `ScrapeOptions`.
    """

    def command(self, *names: Any, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(*names, **settings)
        return lambda function: register(_with_shared_options(function))


def wants_json() -> bool:
    return bool(_running.get().params["as_json"])


def workspace_root() -> Path:
    return Path(_running.get().find_root().obj)


def open_workspace() -> "tc.Workspace":
    """It is closed when the command ends."""
    return _running.get().with_resource(tc.Workspace(workspace_root()))


def read_pairs(given: list[str] | None, option: str) -> dict[str, str]:
    """From NAME=VALUE. The name may hold an equals sign."""
    pairs = [entry.rpartition("=") for entry in given or ()]
    if not all(name.strip() and value.strip() for name, _, value in pairs):
        raise BadParameter("write a name, an equals sign and a value", param_hint=option)
    return {name.strip(): value.strip() for name, _, value in pairs}


def read_columns(given: list[str] | None) -> dict[str, str]:
    """From ROLE=COLUMN, where the column may be left out."""
    pairs = [entry.partition("=") for entry in given or ()]
    if not all(role.strip() and sign for role, sign, _ in pairs):
        raise BadParameter("write a role, an equals sign and a column", param_hint="--column")
    return {role.strip(): heading.strip() for role, _, heading in pairs}


def ray_choice(given: str | None) -> bool | str:
    return given is not None and (given or True)


class CommandWithRay(TyperCommand):
    """Reads `--ray [ADDRESS]`, since Typer has no option whose value may be left out.

    Among sources, the word after `--ray` is its value only if it looks like an address.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        takes_sources = any(param.param_type_name == "argument" for param in self.params)
        with_value = {
            name for param in self.params if not getattr(param, "is_flag", True) for name in param.opts
        }
        words, place = list(args), 0
        while place < len(words) and words[place] != "--":
            if words[place] == "--ray":
                after = words[place + 1] if place + 1 < len(words) else "-"
                if not (_ADDRESS.fullmatch(after) if takes_sources else not after.startswith("-")):
                    words[place] = "--ray="
            place += 2 if words[place] in with_value else 1
        return super().parse_args(ctx, words)


def _option(metavar: str, help: str, **settings: Any) -> Any:
    return Option(metavar=metavar, help=help, show_default=False, **settings)


def _day(help: str) -> Any:
    return _option("YYYY-MM-DD", help, formats=["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d"])


def _scrape_options(
    search: Annotated[list[str] | None, _option("WORDS", "Search YouTube. May be repeated.")] = None,
    from_file: Annotated[
        list[Path] | None, _option("LIST", "A list of videos or files, or a table of addresses or ids.")
    ] = None,
    columns: ColumnOption = None,
    site: SiteOption = None,
    limit: Annotated[
        int | None, _option("N", "Videos from each playlist, channel, folder, list or search (there: 20).")
    ] = None,
    min_duration: Annotated[float | None, _option("SECONDS", "Leave out shorter videos.")] = None,
    max_duration: Annotated[float | None, _option("SECONDS", "Leave out longer videos.")] = None,
    after: Annotated[datetime | None, _day("Only videos from this day on.")] = None,
    before: Annotated[datetime | None, _day("Only videos up to this day.")] = None,
    creative_commons: Annotated[
        bool, Option("--creative-commons", help="Only videos with a Creative Commons licence.")
    ] = False,
    height: Annotated[int, Option(metavar="PIXELS", help="The picture size to prefer.")] = 480,
    max_comments: Annotated[int | None, _option("N", "Comments to fetch from each video.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would be fetched; store nothing.")] = False,
    retry: Annotated[bool, Option("--retry", help="Ask again for removed and private videos.")] = False,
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


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    def run(ctx: Context, as_json: _JsonOption = False, **given: Any) -> None:
        _running.set(ctx)
        if scraping:
            given["ytdlp"] = " ".join(given["ytdlp"] or ())
            given["columns"] = read_columns(given["columns"])
            given["options"] = tc.ScrapeOptions.of(**{name: given.pop(name) for name in scraping})
        command(**given)

    own = dict(inspect.signature(command).parameters)
    scraping = dict(inspect.signature(_scrape_options).parameters) if own.pop("options", None) else {}
    *shared, _ = inspect.signature(run).parameters.values()
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own.values(), *shared, *scraping.values())]
    functools.update_wrapper(run, command)
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
