"""Guesses at what a table's columns hold. They are shown to the user, and nothing is ever read by them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from toxcurate.progress import say
from toxcurate.schemas.class_words import HARMLESS_WORDS
from toxcurate.schemas.recipe import MAX_TASKS
from toxcurate.schemas.tasks import MAX_CLASSES
from toxcurate.tables.cells import as_list, as_number, is_missing
from toxcurate.tables.headings import heading_words
from toxcurate.tables.table import Table
from toxcurate.wording import listed, printable

ROWS_LOOKED_AT = 2000
_COLUMNS_SHOWN, _VALUES_SHOWN, _LONGEST_VALUE = 60, 3, 30
_RATER = re.compile(r"(?:annotator|rater|worker|coder|judge|label|ann|[ar])\W*_?\d+", re.IGNORECASE)
# The words in the heading of a column that sums up the votes, or counts something else.
_SUMMARY_WORDS = {"majority", "maj", "gold", "final", "consensus", "truth", "class", "count", "total", "id"}


def show_columns(table: Table) -> str:
    """A line for each column, with its role so far and its first values."""
    roles = table.roles_by_heading()
    lines = [("column", "role", "first values")]
    for heading in list(roles)[:_COLUMNS_SHOWN]:
        values = list(dict.fromkeys(_sample(table, table.headings.index(heading))))[:_VALUES_SHOWN]
        role = "-" if roles[heading] == "ignored" else roles[heading]
        lines.append((_shortened(heading, 2 * _LONGEST_VALUE), role, " | ".join(map(_shortened, values))))
    widths = [max(len(line[place]) for line in lines) for place in (0, 1)]
    shown = [f"  {name:{widths[0]}}  {role:{widths[1]}}  {values}".rstrip() for name, role, values in lines]
    if len(roles) > _COLUMNS_SHOWN:
        shown.append(f"  and {len(roles) - _COLUMNS_SHOWN:,} more")
    return "\n".join(shown)


def say_ignored(table: Table) -> None:
    if ignored := [table.headings[place] for place in table.ignored]:
        say(printable(f"{table.path}: ignored {listed(ignored)}."))


def option_for(option: str, headings: Sequence[str]) -> list[str]:
    """The words that name these columns. An option is split at commas and equals signs, so they have none."""
    name, _, start = option.partition(" ")
    plain = [re.sub("[,=]", " ", heading) for heading in headings]
    return [name, printable(start + ",".join(plain))] if headings else []


def unexplained_columns(table: Table) -> list[int]:
    """The places of those without a role, other than a program's numbers for the rows."""
    return [place for place in table.ignored if not table.headings[place].startswith("Unnamed: ")]


def repeated_heading(table: Table) -> str | None:
    """A heading that is also among its column's values, as when the first row is no header."""
    return next((name for place, name in enumerate(table.headings) if name in _sample(table, place)), None)


def likeliest_column(table: Table, role: str, places: Sequence[int] = ()) -> list[str]:
    """The heading of one of these columns, by default of those without a role. Empty if there is none.

    A text has the most words, a class the fewest values, and anything else the most values.
    """
    distinct = {place: set(_sample(table, place)) for place in places or unexplained_columns(table)}

    def unlikeness(place: int) -> tuple[bool, int]:
        values = distinct[place]
        if role == "text":
            return False, -sum(len(value.split()) for value in values if not value.startswith(("[{", "{")))
        if role.startswith(("label", "prediction")):
            return len(values) < 2, len(values)
        # An item comes back for each of its annotators.
        return "annotator" in table and len(values) == len(_sample(table, place)), -len(values)

    return [table.headings[place] for place in sorted(distinct, key=unlikeness)[:1]]


def likely_classes(table: Table) -> list[str]:
    """The headings of the columns without a role that have a few recurring values."""
    found = []
    for place in unexplained_columns(table):
        cells = _sample(table, place)
        is_summary = _SUMMARY_WORDS.intersection(heading_words(table.headings[place]))
        if 2 <= len(set(cells)) <= min(MAX_CLASSES, max(5, len(cells) // 2)) and not is_summary:
            found.append(table.headings[place])
    return found


def likely_questions(table: Table) -> str | None:
    """The heading of a column that tells each annotator's several rows for one item apart."""
    item = table.roles.get("id") or table.roles.get("text")
    if not item or "annotator" not in table:
        return None
    rated = list(zip(*map(table.cells_at, [*item, *table.roles["annotator"]]), strict=True))
    if 3 * len(set(rated)) > 2 * len(rated):  # a few repeats are a check on the annotators
        return None
    for place in [*table.roles.get("question", ()), *table.ignored]:
        cells = table.cells_at(place)
        if len(set(cells)) <= MAX_TASKS and len(set(zip(rated, cells, strict=True))) > 0.9 * len(rated):
            return table.headings[place]
    return None


def suggest_votes(table: Table, *, has_raters: bool) -> list[str]:
    """Options that name votes. `has_raters` says that columns of classes are likelier raters than tasks."""
    cells = {table.headings[place]: _sample(table, place) for place in table.ignored}
    numbers = {name: [as_number(cell) for cell in own] for name, own in cells.items()}
    if lists := [name for name, own in cells.items() if None in numbers[name] and _repeat_a_vote(own)]:
        return option_for("--votes ", lists[:1])
    classes = likely_classes(table)
    whole = [name for name in classes if all(n is not None and n.is_integer() for n in numbers[name])]
    if len(whole) > 1 and any(HARMLESS_WORDS.intersection(heading_words(name)) for name in whole):
        return option_for("--counts ", whole)
    shares = [
        name
        for name, own in numbers.items()
        if all(n is not None and 0 <= n <= 1 for n in own) and len(set(own) - {0, 1}) > 1
    ]
    if shares:
        return option_for("--share ", shares)
    raters = classes if has_raters else list(filter(_RATER.search, classes))
    uses = Counter(value for name in raters for value in set(cells[name]))
    raters = [name for name in raters if any(uses[value] > 1 for value in cells[name])]
    for word in (0, -1):  # the task's name, as in toxic_asha or rater1_toxic
        by_task = defaultdict(list)
        for name in raters:
            by_task[re.split(r"[\W_]+", name)[word]].append(name)
        if len(by_task) > 1 and all(
            len(own) > 1 and not _RATER.search(task) for task, own in by_task.items()
        ):
            return [word for task, own in by_task.items() for word in option_for(f"--votes {task}=", own)]
    return option_for("--votes ", raters)


def _repeat_a_vote(cells: Sequence[str]) -> bool:
    lists = [list(map(str, as_list(cell))) for cell in set(cells) if len(cell) < 1000]
    repeating = sum(len(set(votes)) < len(votes) for votes in lists)
    return 0 < len(lists) <= 3 * repeating


def _sample(table: Table, place: int) -> list[str]:
    return [cells[place] for cells in table.records[:ROWS_LOOKED_AT] if not is_missing(cells[place])]


def _shortened(text: str, most: int = _LONGEST_VALUE) -> str:
    return printable(text if len(text) <= most else f"{text[: most - 3]}...")
