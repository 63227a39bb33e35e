"""The classes that a column's cells stand for, where no recipe lists them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from toxcurate.errors import CurateError, Unclear
from toxcurate.schemas.tasks import loose_key
from toxcurate.tables.cells import as_list, as_number, is_missing, plain_number
from toxcurate.tables.headings import heading_key
from toxcurate.wording import listed

_DECIMAL_CLASS = re.compile(r"[+-]?(?:\d+,(?:0+|50*)|0,\d+)(?:[eE].+|%)?")


def class_key(cell: str) -> str:
    """The form in which a cell is compared with a class."""
    return plain_number(cell) or loose_key(cell) or cell


@dataclass(frozen=True)
class Meanings:
    """What the user says that values mean. Each is written `VALUE`, or `TASK:VALUE` for one task alone."""

    renames: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] = ()

    def of_task(self, task: str, tasks: Collection[str]) -> dict[str, str | None]:
        """By `class_key`, a value's new name, or None if it is missing. The task's own entries win."""
        entries: dict[str, str | None] = {str(old): str(new) for old, new in self.renames.items()}
        entries |= dict.fromkeys(map(str, self.missing))
        general, own = {}, {}
        for entry, meaning in entries.items():
            its_task, value = task_and_value(entry, tasks)
            if its_task is None:
                general[class_key(value)] = meaning
            elif its_task == task:
                own[class_key(value)] = meaning
        return general | own

    def unused(self, cells: Iterable[str], tasks: Collection[str]) -> list[str]:
        """The entries that are about none of these cells."""
        keys, entries = set(map(class_key, cells)), map(str, [*self.renames, *self.missing])
        return [entry for entry in entries if class_key(task_and_value(entry, tasks)[1]) not in keys]


def task_and_value(entry: str, tasks: Iterable[str]) -> tuple[str | None, str]:
    """From `TASK:VALUE` or `TASK=VALUE`. What does not start with a task's name is all value."""
    prefix, *value = re.split("[:=]", entry, maxsplit=1)
    task = next((task for task in tasks if value and heading_key(task) == heading_key(prefix)), None)
    return (task, value[0].strip()) if task else (None, entry)


def find_classes(
    task: str, cells: Sequence[str], meanings: Mapping[str, str | None], stated: Sequence[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """The classes in order, and the class of each of the distinct `cells` that is not missing.

    A class is named by its first spelling, so `cells` should have the commonest first. The classes that the
    file has `stated` keep their order, and any others follow, by number or else by the alphabet.
    """
    unexplained = [
        cell
        for cell in cells
        if class_key(cell) not in meanings and cell not in stated and not is_missing(cell)
    ]
    if "skip" in meanings.values():
        raise CurateError("--map only renames. To say that a value is no answer, give --missing VALUE.")
    refuse_several_labels(task, unexplained)
    _check_words_among_numbers(task, unexplained)
    names: dict[str, str] = {}
    class_of = {}
    for cell in [*stated, *cells]:
        meant = meanings.get(class_key(cell), None if is_missing(cell) and cell not in stated else cell)
        if meant:
            name = plain_number(meant) or unicodedata.normalize("NFKC", meant).removesuffix(".") or meant
            class_of[cell] = names.setdefault(class_key(meant), name)
    first = dict.fromkeys(class_of[cell] for cell in stated if cell in class_of)
    others = sorted(
        set(names.values()) - first.keys(), key=lambda name: (as_number(name) or 0, name.casefold())
    )
    return [*first, *others], class_of


def several_labels(task: str, example: str) -> CurateError:
    return CurateError(
        f"{task} has several labels in one answer, such as {example[:60]!r}, and a task takes one class an "
        "answer. Leave it out, or give each of its labels a column of yes and no. If that is one class, "
        "rename it with --map."
    )


def refuse_several_labels(task: str, cells: Collection[str]) -> None:
    """A class's own name may hold a comma, but its parts are no classes, and never change places."""
    alone = set(map(class_key, cells))
    orders: dict[frozenset[str], list[str]] = {}
    for cell in sorted(cells, key=lambda cell: "," not in cell):  # the plainest example first
        if cell.startswith("[") and len(votes := as_list(cell)) > max(2, len(set(map(str, votes)))):
            raise CurateError(f"{task} holds lists of votes, such as {cell[:60]!r}. Name it with --votes.")
        if re.match(r"""\[\s*(?:['"\[\]\d]|\w+\s*,)|\{\s*['"]""", cell):
            raise several_labels(task, cell)
        parts = [part.strip() for part in re.split("[;|,+/]" if re.search("[;|,+/]", cell) else " ", cell)]
        keys = list(map(class_key, parts))
        if as_number(cell) is not None and "," in cell:  # 0,5 may be a half, but 3,10 is two classes' numbers
            is_several = not _DECIMAL_CLASS.fullmatch(cell) or all(part in cells for part in parts)
        else:
            is_several = alone.issuperset(keys) or orders.setdefault(frozenset(keys), keys) != keys
        if len(parts) > 1 and is_several:
            raise several_labels(task, cell)


def _check_words_among_numbers(task: str, cells: Sequence[str]) -> None:
    """Among 0, 1 and 2, "None" may be no rating or the lowest one, and kappa depends on which."""
    numbers = [cell for cell in cells if as_number(cell) is not None or cell.casefold() in ("true", "false")]
    words = list({class_key(cell): cell for cell in cells if cell not in numbers}.values())
    if 0 < len(words) <= min(3, len(numbers)):
        raise Unclear(
            f"{task} has {listed([repr(word) for word in words])} among numbers. A value that is no answer "
            "needs --missing VALUE, and one that is a class needs --map VALUE=CLASS.",
            [option for word in words for option in ("--missing", f"{task}:{word}")],
        )
