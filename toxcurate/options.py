"""The options that a command and its Python call share, each with its type, default and help.

A field is a keyword of the call, and `cli/options.py` makes it an option of the command. This module imports
nothing heavy, since `curate --help` reads it.
"""

import math
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from toxcurate.arguments import one_or_many
from toxcurate.errors import CurateError


@dataclass(frozen=True)
class Option:
    """How a field appears on the command line. A flag, when given, reverses its field's default."""

    help: str
    metavar: str | None = None
    names: str = field(default="", repr=False)  # separated by spaces; by default, `--the-fields-name`
    # With this function the option may be repeated, and the function makes the field's value from the words.
    read: Callable[[list[str]], Any] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Options:
    """A field whose default is `()` takes one value or many, and its option may be repeated."""

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(self) if each.default == ()):
            given = getattr(self, name)
            self._set(name, () if given is None else tuple(one_or_many(given)))

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    @classmethod
    def of(cls, options: Self | None = None, **changes: Any) -> Self:
        """A copy of `options`, or of the defaults, with these fields changed."""
        return replace(options or cls(), **changes)


def read_pairs(given: Iterable[str] | None, option: str) -> dict[str, str]:
    """Reads words of the form NAME=VALUE. The name may hold an equals sign."""
    pairs = {}
    for word in given or ():
        name, _, value = (part.strip() for part in word.rpartition("="))
        if not (name and value):
            raise CurateError(f"Cannot read {option} {word!r}. Write a name, an equals sign and a value.")
        pairs[name] = value
    return pairs


def read_columns(given: Iterable[str] | None) -> dict[str, str]:
    """Reads words of the form ROLE=COLUMN, where the column may be left out."""
    columns = {}
    for word in given or ():
        role, sign, heading = (part.strip() for part in word.partition("="))
        if not (role and sign):
            raise CurateError(f"Cannot read --column {word!r}. Write a role, an equals sign and a column.")
        columns[role] = heading
    return columns


def _read_label_map(given: list[str]) -> dict[str, str]:
    return read_pairs(given, "--map")


def _read_orders(given: list[str]) -> dict[str, list[str]]:
    orders = read_pairs(given, "--order")
    return {task: [name.strip() for name in names.split(",")] for task, names in orders.items()}


def read_day(option: str, given: str | date) -> date:
    try:
        year_first = re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", str(given))
        if year_first:
            return date(*map(int, year_first.groups()))
        return datetime.fromisoformat(str(given)).date()
    except ValueError:
        raise CurateError(f"--{option} must be a day, written as YYYY-MM-DD, not {given!r}.") from None


def _check_site(site: str | None) -> None:
    if site is not None and re.sub(r"[\W_]", "", site.casefold()) not in ("youtube", "youtubecom"):
        raise CurateError(
            f"--site can only be youtube, not {site!r}. For another site, give a column of addresses."
        )


_Many = str | Iterable[str]
_COLUMN = Option(
    "A table's column for a role. ROLE= says that it has none.", "ROLE=COLUMN", "--column", read_columns
)
_SITE = Option("The site of the videos whose ids a table has.", "youtube")
_TASK_COLUMNS = "[TASK=]COLUMN,..."


@dataclass(frozen=True)
class ScrapeOptions(Options):
    """The options of `scrape`, `run` and `rehydrate`. A day or `ytdlp` may also be given as a string."""

    search: Annotated[Sequence[str], Option("Search YouTube. May be repeated.", "WORDS")] = ()
    from_file: Annotated[
        Sequence[Path], Option("A list of videos or files, or a table of addresses or ids.", "LIST")
    ] = ()
    columns: Annotated[Mapping[str, str], _COLUMN] = field(default_factory=dict)
    site: Annotated[str | None, _SITE] = None
    limit: Annotated[
        int | None, Option("Videos from each playlist, channel, folder, list or search (there: 20).", "N")
    ] = None
    min_duration: Annotated[float | None, Option("Leave out shorter videos.", "SECONDS")] = None
    max_duration: Annotated[float | None, Option("Leave out longer videos.", "SECONDS")] = None
    after: Annotated[date | None, Option("Only videos from this day on.", "YYYY-MM-DD")] = None
    before: Annotated[date | None, Option("Only videos up to this day.", "YYYY-MM-DD")] = None
    creative_commons: Annotated[bool, Option("Only videos with a Creative Commons licence.")] = False
    height: Annotated[int, Option("The picture size to prefer.", "PIXELS")] = 480
    max_comments: Annotated[int | None, Option("Comments to fetch from each video.", "N")] = None
    dry_run: Annotated[bool, Option("Say what would be fetched; store nothing.")] = False
    retry: Annotated[bool, Option("Ask again for removed and private videos.")] = False
    pause: Annotated[float | None, Option("From one video to the next (YouTube: 15).", "SECONDS")] = None
    cookies: Annotated[Path | None, Option("A cookies.txt file. It is only read.", "FILE")] = None
    cookies_from_browser: Annotated[str | None, Option("Take the cookies from a browser.", "BROWSER")] = None
    # These two may hold a password, so they stay out of the `repr`.
    proxy: Annotated[str | None, Option("An HTTP or SOCKS proxy.", "URL")] = field(default=None, repr=False)
    ytdlp: Annotated[
        Sequence[str],
        Option('Other options for yt-dlp, as in --ytdlp "--limit-rate 2M".', "OPTIONS", read=" ".join),
    ] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.ytdlp, str):
            try:
                self._set("ytdlp", shlex.split(self.ytdlp))
            except ValueError as error:
                raise CurateError(f"--ytdlp: {error}. Quote the options as you would in a shell.") from None
        super().__post_init__()
        if self.cookies:
            self._set("cookies", Path(self.cookies))
        for name in ("after", "before"):
            if day := getattr(self, name):
                self._set(name, read_day(name, day))
        _check_site(self.site)
        for name in ("limit", "height", "max_comments", "min_duration", "max_duration", "pause"):
            least = 0 if name in ("min_duration", "pause") else 1
            if (value := getattr(self, name)) is not None and not least <= value < math.inf:
                raise CurateError(f"--{name.replace('_', '-')} must be {least} or more, not {value}.")
        if (self.min_duration or 0) > (self.max_duration or math.inf):
            raise CurateError("--min-duration is above --max-duration, so nothing could match. Swap them.")
        if self.after and self.before and self.after > self.before:
            raise CurateError("--after is later than --before, so nothing could match. Swap them.")
        if any(not words.strip() for words in self.search):
            raise CurateError("--search needs words to search for.")


@dataclass(frozen=True)
class ImportOptions(Options):
    """The options of `import`. A column is named by its heading."""

    text: Annotated[str | None, Option("The column of texts.", "COLUMN")] = None
    id: Annotated[str | None, Option("The column of published ids.", "COLUMN")] = None
    labels: Annotated[_Many, Option("A column of classes for each task.", _TASK_COLUMNS, "--label")] = ()
    votes: Annotated[_Many, Option("A column per rater, or one of lists.", _TASK_COLUMNS)] = ()
    counts: Annotated[_Many, Option("A column per class, with its votes.", _TASK_COLUMNS)] = ()
    shares: Annotated[_Many, Option("The share of raters who said yes.", _TASK_COLUMNS, "--share")] = ()
    columns: Annotated[Mapping[str, str] | None, _COLUMN] = None
    keep: Annotated[_Many, Option("Carry a column into exports, to score by it.", "COLUMN,...")] = ()
    site: Annotated[str | None, _SITE] = None
    labels_from: Annotated[
        str | Path | Iterable[str | Path], Option("A file of ids and labels, to join by id.", "[TASK=]FILE")
    ] = ()
    media_root: Annotated[
        Path | str | None, Option("A folder that holds the files that the rows name.", "DIR")
    ] = None
    label_map: Annotated[
        Mapping[str, str] | None,
        Option("Rename a value. May be repeated.", "[TASK:]VALUE=CLASS", "--map", _read_label_map),
    ] = None
    missing: Annotated[_Many, Option("A value that is no answer. May be repeated.", "[TASK:]VALUE")] = ()
    ties: Annotated[_Many, Option("The class that wins with half of the votes.", "[TASK:]CLASS")] = ()
    orders: Annotated[
        Mapping[str, Sequence[str]] | None,
        Option("The order of a task's one-hot lists.", "TASK=CLASS,...", "--order", _read_orders),
    ] = None
    split: Annotated[str | None, Option("The rows' split, if not the one in the file's name.", "NAME")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        # A value may be given as a number, as in `missing=-1`, but cells are read as text.
        for name in (each.name for each in fields(self) if each.default == ()):
            self._set(name, tuple(map(str, getattr(self, name))))
        self._set("label_map", {str(value): str(name) for value, name in (self.label_map or {}).items()})
        _check_site(self.site)

    @property
    def named(self) -> dict[str, str]:
        """The user's heading for each role, except for a column of labels."""
        short = {role: heading for role, heading in (("text", self.text), ("id", self.id)) if heading}
        others = (self.columns or {}).items()
        return short | {role: heading for role, heading in others if not (role == "label" and heading)}

    @property
    def kept(self) -> dict[str, str]:
        """The headings to keep, by the name that each is stored under: its letters and digits."""
        headings = [heading.strip() for entry in self.keep for heading in entry.split(",")]
        return {re.sub(r"[^0-9A-Za-z\xa1-\U0010ffff]+", "_", h).strip("_") or "kept": h for h in headings}


ExportFormat = Literal["huggingface", "csv", "jsonl", "webdataset", "paper"]
FORMATS = get_args(ExportFormat)
TABLE_FORMATS = ("huggingface", "csv", "jsonl")


@dataclass(frozen=True)
class ExportOptions(Options):
    """The options of `export`."""

    format: Annotated[ExportFormat, Option("paper is the recipe's own layout.")] = "huggingface"
    release: Annotated[bool, Option("Ids, spans and labels only, for `curate rehydrate`.")] = False
    keep_splits: Annotated[bool, Option("Keep the imported splits, even if they leak.")] = False
    seed: Annotated[int | None, Option("The seed of the split. Default: the recipe's.", "N")] = None
    group_by: Annotated[Literal["video", "channel", "speaker"] | None, Option("What stays in one split.")] = (
        None
    )
    select: Annotated[
        bool, Option("Skip the recipe's subsets: agreeing tasks, balance, trigger test.", names="--all")
    ] = True
    runs: Annotated[int, Option("Split N times, into OUT/run-01 and so on.", "N")] = 1
    shots: Annotated[int | None, Option("Keep K training items per class.", "K")] = None
    shots_task: Annotated[
        str | None, Option("Whose classes --shots counts. Default: the first task.", "TASK")
    ] = None
    licence: Annotated[
        str | None, Option("The licence of the labels, as in CC-BY-4.0.", "ID", "--licence --license")
    ] = None
    note: Annotated[str | None, Option("A paragraph for the card.", "TEXT")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.format not in FORMATS:
            raise CurateError(f"There is no format {self.format!r}. Choose one of: {', '.join(FORMATS)}.")
        if self.release and self.format not in TABLE_FORMATS:
            raise CurateError(f"A release is a table alone. Choose one of: {', '.join(TABLE_FORMATS)}.")
        if self.shots_task and self.shots is None:
            raise CurateError("--shots-task needs --shots, the number of training items per class.")


@dataclass(frozen=True)
class CompressOptions(Options):
    """The options of `compress`."""

    sparsity: Annotated[float, Option("The share of weights to prune.", "SHARE")] = 0.5
    split: Annotated[str, Option("The split to score and time.", "NAME")] = "test"
    timed_clips: Annotated[int, Option("Time at most N of its clips.", "N")] = 100
    threads: Annotated[int, Option("Time with N threads.", "N")] = 1
    overwrite: Annotated[bool, Option("Make the models again.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.sparsity < 1 or min(self.timed_clips, self.threads) < 1:
            raise CurateError(
                "The sparsity must lie between 0 and 1, and the clips and threads be at least 1."
            )
