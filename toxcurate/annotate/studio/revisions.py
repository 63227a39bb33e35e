"""Knowing which transcript an answer was given on, although a task can change while its page is open.

A task whose transcript has changed lists all of its revisions in its data, encrypted, and has the number of
the newest ticked in an unseen control. A page submits the number that it was loaded with, and no number means
the first revision.
"""

import json
import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from toxcurate.annotate.studio.controls import SUBJECT, TRANSCRIPT, UNSEEN, asked_field
from toxcurate.annotate.studio.keys import TaskCipher

# This control takes its choices from the task, so a new number needs no new form.
REVISION_CONTROL = f"{UNSEEN}asked"
_PREFIX = "_revision_"  # `addon/static/form.js` knows this and the control.


class Revision(NamedTuple):
    """A transcript without its masks, and what the box for corrections was filled with.

    `box` stands for `unmasked_box`. That is the transcript itself, unless the box holds the person's own
    earlier correction.
    """

    text: str
    roman: str
    box: str
    unmasked_box: str

    @classmethod
    def plain(cls, text: str, roman: str = "") -> "Revision":
        return cls(text, roman, text, text)

    def correction(self, changed_box: str | None) -> str | None:
        """The transcript that someone means by their box, or None if it is the one that they were shown.

        `changed_box` is None for a box that was left alone. One that was emptied stays empty.
        """
        if changed_box == "" and self.box:
            return ""
        meant = self._unmask(changed_box) if changed_box else self.unmasked_box
        return None if meant.split() == self.text.split() else meant

    def _unmask(self, typed: str) -> str:
        """Puts the masked words back, even where the mask was deleted: nobody could hear or judge them."""
        if self.box == self.unmasked_box:
            return typed
        shown, real, written = self.box.split(), self.unmasked_box.split(), typed.split()
        behind: dict[int, list[str]] = {}  # by the position of a mask in `shown`, the words that it hides
        for tag, first, last, start, end in _differences(shown, real):
            if tag != "equal":
                behind |= {position: [] for position in range(first, last)} | {first: real[start:end]}
        masks = {shown[position].strip(".,!?।") for position in behind if position < len(shown)}
        words = []
        for _, first, last, start, end in _differences(shown, written):
            hidden = [behind[position] for position in range(first, last) if position in behind]
            for word in written[start:end]:
                if not any(mask in word for mask in masks):
                    words.append(word)
                elif hidden:
                    words += hidden.pop(0)
            words += [word for deleted in hidden for word in deleted]
        return " ".join(words)


def _differences(one: list[str], other: list[str]) -> list[tuple[str, int, int, int, int]]:
    return list(SequenceMatcher(None, one, other, autojunk=False).get_opcodes())


def open_revisions(cipher: TaskCipher, sealed: str | None) -> list[Revision]:
    """Reads a task's `revisions`, oldest first. A task that only ever showed one plain text has none."""
    return [Revision(*fields) for fields in json.loads(cipher.open(sealed) or "[]")] if sealed else []


def revisions_of(cipher: TaskCipher, data: Mapping[str, Any]) -> list[Revision]:
    """All that a task has shown, oldest first."""
    return open_revisions(cipher, data.get("revisions")) or [Revision.plain(data["text"], data["roman"])]


def with_revisions(cipher: TaskCipher, data: dict[str, Any], revisions: list[Revision]) -> dict[str, Any]:
    """Returns a task's data with these revisions sealed in it, and the last one's number ticked."""
    if revisions == [Revision.plain(data["text"], data["roman"])]:
        return data
    asked = without_revision(data)["asked"]
    if len(revisions) > 1:
        asked.append(asked_field([f"{_PREFIX}{len(revisions) - 1}"])[-1])
    return data | {"asked": asked, "revisions": cipher.seal(json.dumps(revisions, ensure_ascii=False))}


def without_revision(data: dict[str, Any]) -> dict[str, Any]:
    """Returns a task's data with nothing but questions under `asked`."""
    return data | {"asked": [entry for entry in data.get("asked", ()) if not _is_number(entry["value"])]}


def revision_mark(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The part of an annotation's result by which a page loaded now would name its revision."""
    ticked = [entry["value"] for entry in data.get("asked", ()) if _is_number(entry["value"])]
    return [result_entry(REVISION_CONTROL, "choices", {"choices": ticked})] if ticked else []


def result_entry(control: str, kind: str, value: dict[str, list[str]]) -> dict[str, Any]:
    return {"id": control, "from_name": control, "to_name": SUBJECT, "type": kind, "value": value}


def revision_behind(annotation: Mapping[str, Any], revisions: list[Revision], *, guarded: bool) -> Revision:
    """The revision from which an annotation's box was filled.

    A team's server keeps the number in a draft, yet fills the box afresh when it loads that draft. There the
    number gives only the earliest that it can be, and the box is taken to come from the most similar.
    """
    values = _submitted(annotation, REVISION_CONTROL, "choices")
    number = min((int(value.removeprefix(_PREFIX)) for value in values if _is_number(value)), default=0)
    possible = revisions[min(number, len(revisions) - 1) :]
    if guarded or len(possible) == 1:
        return possible[0]
    words = " ".join(_submitted(annotation, TRANSCRIPT, "text")).split()
    return max(possible, key=lambda revision: SequenceMatcher(None, revision.box.split(), words).ratio())


def _submitted(annotation: Mapping[str, Any], control: str, field: str) -> list[str]:
    """A control's values in an annotation. The server accepts any result, so nothing is taken on trust."""
    for entry in annotation["result"] if isinstance(annotation["result"], list) else ():
        match entry:
            case {"from_name": name, "value": dict(value)} if name == control:
                values = value.get(field)
                return [each for each in values if isinstance(each, str)] if isinstance(values, list) else []
    return []


def _is_number(value: str) -> bool:
    return re.fullmatch(_PREFIX + "[0-9]{1,6}", value) is not None
