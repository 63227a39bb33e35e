"""The controls of the labelling form: their options and keys, and when each one shows.

Label Studio can join conditions only by nesting, which means "and". To hide a question when two things hold,
the form has an unseen control that exists just then, and the question shows unless that control is ticked.
"""

import html
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.tasks import BAD_CLIP_HOTKEY, Condition, Task, TaskClass

# The underscore keeps these apart from a recipe's tasks.
SUBJECT = "_subject"  # the object that every answer is attached to
FLAG, FEATURES = "_flag", "_features"
TRANSCRIPT, RATIONALE = "_transcript", "_rationale"  # The add-on's script knows these two boxes.
UNSEEN = "_unseen_"  # starts the name of each control that the form ticks by itself
STAMP = f"{UNSEEN}stamp"  # which form an answer was given on
BAD_CLIP = "bad-clip"

_ASKED, _ONLY = f"{UNSEEN}asked", "_only"  # the questions of a task that asks a few, after that word
_KEYS = "1234567890qwertyuiopasdfghjklzxcvbnm"
_NO_KEY = "ctrl+alt+shift+f19"  # Label Studio would give a choice without a key the next free one.
_SEVERAL = {"choice": "multiple"}


def asked_field(questions: Sequence[str] | None) -> list[dict[str, Any]]:
    """A task's `asked`, which narrows the form to these tasks and features. None asks them all."""
    names = [] if questions is None else [_ONLY, *questions]
    return [{"value": name, "selected": True, "hotkey": _NO_KEY} for name in names]


def asked_questions(data: dict[str, Any]) -> list[str] | None:
    """Undoes `asked_field`, given all of a task's data."""
    return [choice["value"] for choice in data["asked"][1:]] if data.get("asked") else None


class Controls:
    """The form's two columns, to which each question adds its control."""

    def __init__(self, item_column: Element, question_column: Element, recipe: Recipe) -> None:
        self._item_column, self._parent, self._recipe = item_column, question_column, recipe
        self._unseen = SubElement(question_column, "View", style="display: none")
        SubElement(self._unseen, "Choices", _SEVERAL, name=_ASKED, toName=SUBJECT, value="$asked")
        taken = {entry.hotkey for task in recipe.tasks if task.asked for entry in task.classes}
        taken |= {BAD_CLIP_HOTKEY, *(box.hotkey for box in recipe.features)}
        self._free_keys = iter(
            [*(key for key in _KEYS if key not in taken), *(f"shift+{key}" for key in _KEYS)]
        )

    def add_block(self, name: str, only_if: Condition) -> Element:
        """A view that shows on the pages that ask this question, once its conditions are met."""
        block = self.if_asked(self._parent, name)
        for earlier, classes in self._conditions(name, only_if):
            # A condition on a task that this page does not ask was met by the item's label.
            unmet = _unless(self._unseen, f"{UNSEEN}omit_{earlier.name}")
            unmet = _unless(unmet, earlier.name, *(_choice_value(entry) for entry in classes))
            block = self._hidden_by(block, unmet, f"unmet_{name}_{earlier.name}")
        return block

    @cached_property
    def tick_boxes(self) -> Element:
        """The one control that holds them all."""
        block = self.if_asked(self._parent, FEATURES, [box.name for box in self._recipe.features])
        return self.add_group(block, FEATURES, "Tick all that apply", _SEVERAL)

    def add_text_box(self, name: str, title: str, *, prefilled: str | None = None) -> None:
        """A box that is `prefilled` from a field of the task is about the item, and stands beside it."""
        column, value = (self._item_column, {"value": prefilled}) if prefilled else (self._parent, {})
        block = SubElement(column, "View", className=f"toxcurate{name}")
        SubElement(block, "Header", value=_literal(title), size="5")
        # What is in the box is submitted with the form, so its own Add button would only confuse.
        options = {"rows": "2", "editable": "true", "maxSubmissions": "1", "showSubmitButton": "false"}
        SubElement(block, "TextArea", value | options, name=name, toName=SUBJECT)

    def add_flag(self, title: str) -> None:
        block = SubElement(self._parent, "View", className="toxcurate-question toxcurate-flag")
        choices = SubElement(block, "Choices", _SEVERAL, name=FLAG, toName=SUBJECT)
        flag = TaskClass(
            name=BAD_CLIP, title=title, description="It cannot be judged.", hotkey=BAD_CLIP_HOTKEY
        )
        self.add_option(choices, flag)

    def add_stamp(self, stamp: str, retired: Iterable[str]) -> None:
        """`retired` names the controls of earlier forms. Label Studio refuses to drop one with answers."""
        _add_unseen(self._unseen, STAMP, value=stamp, selected="true")
        present = {control.attrib["name"] for control in self._parent.iter("Choices")}
        for name in sorted(set(retired) - present):
            _add_unseen(self._unseen, name, value="retired")

    def _conditions(self, name: str, only_if: Condition) -> Iterator[tuple[Task, list[TaskClass]]]:
        """`only_if` in terms of the form: a task that is not on it gives way to those that decide it."""
        recipe = self._recipe
        for other in recipe.tasks:
            if other.asked and other.name != name:
                classes = [
                    entry
                    for entry in other.classes
                    if all(self._allows(other, entry, *condition) for condition in only_if.items())
                ]
                if other.name in only_if or 0 < len(classes) < len(other.classes):
                    yield other, classes

    def _allows(self, task: Task, entry: TaskClass, needed: str, classes: Collection[str]) -> bool:
        """Whether answering `entry` leaves it open that the task `needed` has one of `classes`."""
        if needed == task.name:
            return entry.name in classes
        return self._recipe.task(needed).asked or any(
            not self._recipe.broken_constraint({task.name: entry.name, needed: name}) for name in classes
        )

    def if_asked(self, parent: Element, name: str, questions: Sequence[str] = ()) -> Element:
        """A view that shows where the page asks one of `questions`, or by default the question `name`."""
        narrowed = SubElement(self._unseen, "View", _visibility("choice-selected", _ASKED, [_ONLY]))
        return self._hidden_by(parent, _unless(narrowed, _ASKED, *questions or [name]), f"omit_{name}")

    def _hidden_by(self, parent: Element, condition: Element, name: str) -> Element:
        """A view in `parent` that shows only while the view `condition` would not."""
        _add_unseen(condition, UNSEEN + name, value="yes", selected="true")
        return _unless(parent, UNSEEN + name)

    def add_group(self, parent: Element, name: str, title: str, options: dict[str, str]) -> Element:
        unless_flagged = _visibility("choice-unselected", FLAG, [BAD_CLIP])
        block = SubElement(parent, "View", unless_flagged, className="toxcurate-question")
        SubElement(block, "Header", value=_literal(title), size="5")
        # On the Choices too: only then is a hidden answer dropped.
        return SubElement(block, "Choices", unless_flagged | options, name=name, toName=SUBJECT)

    def add_option(self, choices: Element, entry: TaskClass) -> None:
        hotkey = entry.hotkey or next(self._free_keys, _NO_KEY)
        shown = (
            f"<kbd>{hotkey}</kbd>" * (hotkey != _NO_KEY) + f"<b>{html.escape(entry.title or entry.name)}</b>"
        )
        if entry.description:
            shown += f" <small>{html.escape(entry.description)}</small>"
        SubElement(choices, "Choice", value=_choice_value(entry), alias=entry.name, html=shown, hotkey=hotkey)


def _choice_value(entry: TaskClass) -> str:
    """What conditions know a choice by. They are lists parted by commas."""
    return _literal(entry.title or entry.name).replace(",", "")


def _add_unseen(parent: Element, name: str, **choice: str) -> None:
    # In a view of its own, or the server refuses a control that has a single choice.
    choices = SubElement(SubElement(parent, "View"), "Choices", name=name, toName=SUBJECT)
    SubElement(choices, "Choice", choice, hotkey=_NO_KEY)


def _unless(parent: Element, control: str, *values: str) -> Element:
    """A view that shows unless the control shows with one of these values ticked (default: any)."""
    return SubElement(parent, "View", _visibility("choice-unselected", control, values))


def _visibility(when: str, control: str, values: Sequence[str]) -> dict[str, str]:
    condition = {"visibleWhen": when, "whenTagName": control}
    return condition | ({"whenChoiceValue": ",".join(values)} if values else {})


def _literal(text: str) -> str:
    """Label Studio reads $word as a field of the task, and has no escape: invisible joiners break it up."""
    return text.replace("$", "\N{WORD JOINER}$\N{WORD JOINER}")
