"""The questions of a recipe: tasks, their classes, tick-box features, and constraints between tasks."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Self

from pydantic import (
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from toxcurate.schemas.section import Section

# These names become column names, JSON keys and form fields.
Identifier = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
Hotkey = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]$")]

MAX_CLASSES, MAX_CLASS_CHARACTERS = 30, 200
BAD_CLIP_HOTKEY = "x"
FEATURE_VALUES = ("yes", "no", "not-sure")
_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:[.,]0{1,2})?(?:[eE]\+00)?")


def spelling_key(label: str) -> str:
    """The form in which label spellings are compared: blind to case, spaces, hyphens and underscores."""
    label = unicodedata.normalize("NFKC", label).strip().casefold()
    sign = "-" if label.startswith("-") and label[1:2].isdigit() else ""
    minus = "-" if len(label) == 2 and label[1] == "-" else ""  # the grade A- is not A
    return sign + "".join(label.replace("-", " ").replace("_", " ").split()) + minus


def look_up(cell: str, spellings: Mapping[str, str]) -> str | None:
    return spellings.get(spelling_key(cell)) or spellings.get(loose_key(cell))


def loose_key(cell: str) -> str:
    """Blind also to a closing full stop, to wide letters, and to a spreadsheet's writing 1 as 1.0."""
    plain = unicodedata.normalize("NFKC", cell).strip().removesuffix(".")
    whole = _WHOLE_NUMBER.fullmatch(plain)
    return spelling_key(whole[1] if whole else plain)


FEATURE_SPELLINGS = {"1": "yes", "true": "yes", "0": "no", "false": "no"} | {
    spelling_key(value): value for value in FEATURE_VALUES
}


def _as_list(names: object) -> object:
    return [names] if isinstance(names, str | int) else names


# By task, the classes that meet a condition. A recipe may write a single class without brackets.
Condition = dict[str, Annotated[tuple[str, ...], BeforeValidator(_as_list)]]


class TaskClass(Section):
    name: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_CLASS_CHARACTERS)
    ]
    title: str | None = None  # what the form shows in place of the name
    description: str = ""
    hotkey: Hotkey | None = None  # the form picks a free key when there is none
    aliases: tuple[str, ...] = ()  # other spellings, accepted when reading tables


def present_class(classes: Iterable[TaskClass], name: str) -> str:
    """The name of the class that has this alias. Any other name comes back as it is."""
    return next((entry.name for entry in classes if name in entry.aliases), name)


class Task(Section):
    name: Identifier
    aliases: tuple[Identifier, ...] = ()  # its former names, under which answers may be stored
    question: str
    classes: tuple[TaskClass, ...] = Field(min_length=2, max_length=MAX_CLASSES)
    ordinal: bool = False  # the classes are in rising order
    asked: bool = True  # false: not on the form, since the constraints derive it from the other answers
    only_if: Condition = Field(default={})  # it applies only after these answers to earlier tasks
    of_interest: tuple[str, ...] = ()  # the rare classes that ranked selection looks for
    min_kappa: float = Field(default=0.6, ge=-1, le=1)  # a batch below this holds the next one

    @field_validator("classes", mode="before")
    @classmethod
    def _accept_bare_names(cls, classes: object) -> object:
        if not isinstance(classes, list):
            return classes
        return [{"name": entry} if isinstance(entry, str | int) else entry for entry in classes]

    @field_validator("of_interest")
    @classmethod
    def _follow_renamed_classes(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        return tuple(present_class(info.data.get("classes", ()), name) for name in names)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        seen: set[str] = set()
        for entry in self.classes:
            keys = {spelling_key(spelling) for spelling in (entry.name, *entry.aliases)}
            if keys & seen:
                raise ValueError(f"class {entry.name!r} shares a spelling with another class of {self.name}")
            seen |= keys
        for name in self.of_interest:
            if name not in self.class_names:
                raise ValueError(f"of_interest names {name!r}, which is not a class of {self.name}")
        return self

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.classes)

    def title_of(self, name: str) -> str:
        """A class as the form shows it."""
        return next(entry.title or name for entry in self.classes if entry.name == name)

    def applies(self, answers: Mapping[str, str | None], undecided: Collection[str] = ()) -> bool:
        """Whether these answers to the other tasks meet `only_if`. `undecided` tasks count as doing so."""
        return all(task in undecided or answers.get(task) in names for task, names in self.only_if.items())

    def spellings(self) -> dict[str, str]:
        """Each class's name, by the `spelling_key` of every way to write it."""
        return {
            spelling_key(spelling): entry.name
            for entry in self.classes
            for spelling in (entry.name, *entry.aliases)
        }


class Feature(Section):
    """A tick box beside the tasks. It is exported with the labels, and never holds an item back."""

    name: Identifier
    aliases: tuple[Identifier, ...] = ()
    question: str
    hotkey: Hotkey | None = None


class Constraint(Section):
    """Whenever every task in `when` has one of its listed classes, so must every task in `then`."""

    when: Condition = Field(min_length=1)
    then: Condition = Field(min_length=1)

    @property
    def tasks(self) -> set[str]:
        return {*self.when, *self.then}

    def is_broken_by(self, answers: dict[str, str]) -> bool:
        """Unanswered tasks break nothing."""
        return all(answers.get(task) in names for task, names in self.when.items()) and any(
            task in answers and answers[task] not in names for task, names in self.then.items()
        )

    def __str__(self) -> str:
        when, then = (
            " and ".join(f"{task} is {' or '.join(names)}" for task, names in side.items())
            for side in (self.when, self.then)
        )
        return f"when {when}, {then}"
