"""Who takes part, in which role, and what happens when they leave."""

from collections.abc import Iterable
from dataclasses import dataclass

from toxcurate.annotate.rounds.assignments import withdraw
from toxcurate.errors import CurateError
from toxcurate.schemas.records import Role
from toxcurate.workspace import Workspace

MAX_NAME_LENGTH = 60


@dataclass(frozen=True)
class Person:
    name: str
    role: str
    state: str  # active, left, discarded (left, and their answers do not count) or not-chosen


def everyone(workspace: Workspace) -> list[Person]:
    return [
        Person(*row)
        for row in workspace.db.execute("SELECT name, role, state FROM annotators ORDER BY rowid")
    ]


def active(workspace: Workspace, role: Role) -> list[str]:
    return [person.name for person in everyone(workspace) if (person.role, person.state) == (role, "active")]


def enrol(
    workspace: Workspace, names: Iterable[str], role: Role | None = None, *, scripted: bool = False
) -> list[Person]:
    """Records people, or brings them back. Without `role`, new ones are annotators and others keep theirs."""
    with workspace.transaction() as db:
        known = {person.name.casefold(): person for person in everyone(workspace)}
        enrolled = {}
        for name in map(_checked, names):
            before = known.get(name.casefold()) or Person(name, role or "annotator", "active")
            # Someone who was passed over has no phase left, so adding them again can only mean to the team.
            usual = "annotator" if before.state == "not-chosen" else before.role
            person = Person(before.name, role or usual, "active")
            if person.role != before.role:
                _take_back_work(workspace, person.name)
            db.execute(
                "INSERT INTO annotators (name, role, scripted) VALUES (?, ?, ?) "
                "ON CONFLICT (name) DO UPDATE SET role = excluded.role, state = 'active'",
                (person.name, person.role, scripted),
            )
            known[name.casefold()] = enrolled[person.name] = person
    return list(enrolled.values())


def dismiss(workspace: Workspace, names: Iterable[str], *, discard: bool = False) -> dict[str, int]:
    """Takes people off the campaign, and returns how many open assignments each gave back.

    Their answers stay stored. With `discard` they no longer count, so other people are asked in their place.
    """
    with workspace.transaction() as db:
        given_back = {}
        for person in find_people(workspace, names):
            state = "discarded" if discard or person.state == "discarded" else "left"
            db.execute("UPDATE annotators SET state = ? WHERE name = ?", (state, person.name))
            given_back[person.name] = _take_back_work(workspace, person.name)
    return given_back


def find_people(workspace: Workspace, names: Iterable[str]) -> list[Person]:
    known = {person.name.casefold(): person for person in everyone(workspace)}
    found = []
    for name in names:
        if (person := known.get(" ".join(name.split()).casefold())) is None:
            listed = ", ".join(person.name for person in known.values()) or "nobody yet"
            raise CurateError(f"Nobody here is called {name!r}. The campaign has: {listed}.")
        found.append(person)
    return list(dict.fromkeys(found))


def _take_back_work(workspace: Workspace, name: str) -> int:
    rows = workspace.db.execute("SELECT id FROM open_assignments WHERE annotator = ?", (name,))
    return withdraw(workspace, [row[0] for row in rows])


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
