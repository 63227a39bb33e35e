"""Following a renamed task or class, by its alias, through the other parts of a recipe that name it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from toxcurate.schemas.dataset_settings import ExportSettings
from toxcurate.schemas.layout_settings import LAYOUT_FIELDS, LayoutColumn, LayoutSettings
from toxcurate.schemas.tasks import Condition, Constraint, Feature, Task, present_class

Value = TypeVar("Value")


def present_names(parts: Iterable[Task | Feature]) -> dict[str, str]:
    return {name: part.name for part in parts for name in (part.name, *part.aliases)}


class Renaming:
    """Gives each part back with the present names. An unknown name stays, for the recipe's checks to find."""

    def __init__(self, tasks: Sequence[Task], features: Sequence[Feature] = ()) -> None:
        self._names = present_names([*tasks, *features])
        self._classes = {task.name: task.classes for task in tasks}

    def of_task(self, task: Task) -> Task:
        return task.model_copy(update={"only_if": self._condition(task.only_if)})

    def of_constraint(self, rule: Constraint) -> Constraint:
        return Constraint(when=self._condition(rule.when), then=self._condition(rule.then))

    def of_export(self, export: ExportSettings) -> ExportSettings:
        balance = export.balance
        readings = [balance, *(self._by_class(task, balance) for task in self._classes)]
        classes = {task: [entry.name for entry in entries] for task, entries in self._classes.items()}
        fitting = (parts for parts in readings if ExportSettings(balance=parts).balanced_task(classes))
        if trigger := export.trigger:
            named = {
                "task": self._name(trigger.task),
                "harmless": self._class(trigger.task, trigger.harmless),
            }
            trigger = trigger.model_copy(update=named)
        agreeing = tuple(map(self._name, export.agreeing_tasks))
        return export.model_copy(
            update={"balance": next(fitting, balance), "trigger": trigger, "agreeing_tasks": agreeing}
        )

    def of_layout(self, layout: LayoutSettings, agreeing_tasks: Sequence[str]) -> LayoutSettings:
        if (lists := layout.lists) and agreeing_tasks:
            lists = lists.model_copy(update={"codes": self._by_class(agreeing_tasks[0], lists.codes)})
        votes = {self._name(task): columns for task, columns in layout.votes.items()}
        return layout.model_copy(
            update={"columns": tuple(map(self._column, layout.columns)), "votes": votes, "lists": lists}
        )

    def _column(self, column: LayoutColumn) -> LayoutColumn:
        if (field := column.field) in LAYOUT_FIELDS:
            return column
        by_language = {code: self._by_class(field, own) for code, own in column.language_spellings.items()}
        return column.model_copy(
            update={
                "field": self._name(field),
                "spellings": self._by_class(field, column.spellings),
                "language_spellings": by_language,
                "published_counts": self._by_class(field, column.published_counts),
            }
        )

    def _condition(self, condition: Condition) -> Condition:
        return {
            self._name(task): tuple(self._class(task, name) for name in names)
            for task, names in condition.items()
        }

    def _by_class(self, task: str, values: Mapping[str, Value]) -> dict[str, Value]:
        return {self._class(task, name): value for name, value in values.items()}

    def _class(self, task: str, name: str) -> str:
        return present_class(self._classes.get(self._name(task), ()), name)

    def _name(self, name: str) -> str:
        return self._names.get(name, name)
