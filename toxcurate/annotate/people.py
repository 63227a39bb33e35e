"""Who takes part, in which role, and what happens when they leave."""

import shlex
from collections.abc import Iterable
from dataclasses import replace

from toxcurate.errors import CurateError
from toxcurate.schemas.records import Role
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import Person, everyone, save_person
from toxcurate.workspace.queries.assignments import withdraw_from

MAX_NAME_LENGTH = 60


def enrol(
    workspace: Workspace, names: Iterable[str], role: Role | None = None, *, scripted: bool = False
) -> list[Person]:
    """Records people, or brings them back. Without `role`, new ones are annotators and others keep theirs."""
    with workspace.transaction():
        known = {person.name.casefold(): person for person in everyone(workspace)}
        enrolled = {}
        for name in map(_checked, names):
            before = known.get(name.casefold()) or Person(name, role or "annotator", "active", scripted)
            if before.state == "not-chosen" and role is None:
                raise CurateError(
                    f"{before.name} was not chosen in the qualification, and has no work. To put them on "
                    f"the team, run `curate annotate add {shlex.quote(before.name)} --role annotator`."
                )
            person = replace(before, role=role or before.role, state="active")
            if person.role != before.role:
                withdraw_from(workspace, person.name)
            save_person(workspace, person)
            known[name.casefold()] = enrolled[person.name] = person
    return list(enrolled.values())


def dismiss(workspace: Workspace, names: Iterable[str], *, discard: bool = False) -> None:
    """Takes people off the campaign, and takes back their open assignments.

    Their answers stay stored. With `discard` they no longer count, so other people are asked in their place.
    """
    with workspace.transaction():
        for person in find_people(workspace, names):
            state = "discarded" if discard or person.state == "discarded" else "left"
            save_person(workspace, replace(person, state=state))
            withdraw_from(workspace, person.name)


def find_people(workspace: Workspace, names: Iterable[str]) -> list[Person]:
    known = {person.name.casefold(): person for person in everyone(workspace)}
    found = []
    for name in names:
        if (person := known.get(" ".join(name.split()).casefold())) is None:
            listed = ", ".join(person.name for person in known.values()) or "nobody yet"
            raise CurateError(f"Nobody here is called {name!r}. The campaign has: {listed}.")
        found.append(person)
    return list(dict.fromkeys(found))


def _checked(name: str) -> str:
    name = " ".join(name.split())
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable() and any(map(str.isalnum, name))):
        raise CurateError(
            f"{name[:80]!r} cannot be a name. Use up to {MAX_NAME_LENGTH} printable characters, "
            "with a letter or digit among them."
        )
    if "," in name:
        raise CurateError(f"{name!r} has a comma. Separate several names with spaces, and quote a full name.")
    return name
