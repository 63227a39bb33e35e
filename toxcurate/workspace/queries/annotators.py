"""The people of a campaign, and the candidates' scores in qualification."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from toxcurate.workspace.queries.rows import first_column
from toxcurate.workspace.store import Workspace


@dataclass(frozen=True)
class Person:
    name: str
    role: str
    state: str  # active, left, discarded (left, and their answers do not count) or not-chosen
    scripted: bool = False  # a program, not a person


class PhaseScore(NamedTuple):
    phase: int
    items: int
    accuracy: float
    feedback: str  # the page, relative to the workspace


def everyone(workspace: Workspace) -> list[Person]:
    rows = workspace.db.execute("SELECT name, role, state, scripted FROM annotators ORDER BY rowid")
    return [Person(name, role, state, bool(scripted)) for name, role, state, scripted in rows]


def active(workspace: Workspace, role: str) -> list[str]:
    return [person.name for person in everyone(workspace) if (person.role, person.state) == (role, "active")]


def contributors(workspace: Workspace) -> list[Person]:
    """Those who have given an answer that counts towards a label."""
    query = """SELECT name FROM annotators WHERE state != 'discarded' AND EXISTS (
        SELECT 1 FROM assignments JOIN judgments ON assignment = assignments.id
        WHERE annotator = name AND reason NOT IN ('qualification', 'transcript') AND outcome = 'answered')"""
    names = first_column(workspace, query)
    return [person for person in everyone(workspace) if person.name in names]


def save_person(workspace: Workspace, person: Person) -> None:
    """Adds someone, or changes their role and state."""
    workspace.db.execute(
        "INSERT INTO annotators VALUES (:name, :role, :state, :scripted) "
        "ON CONFLICT (name) DO UPDATE SET role = :role, state = :state",
        vars(person),
    )


def phase_scores(workspace: Workspace, name: str) -> list[PhaseScore]:
    query = "SELECT phase, items, accuracy, feedback FROM phase_scores WHERE annotator = ? ORDER BY phase"
    return [PhaseScore(*row) for row in workspace.db.execute(query, (name,))]


def overall_accuracy(scores: list[PhaseScore]) -> float | None:
    return fmean([s.accuracy for s in scores], [s.items for s in scores]) if scores else None


def add_phase_score(workspace: Workspace, name: str, score: PhaseScore) -> None:
    workspace.db.execute("INSERT INTO phase_scores VALUES (?, ?, ?, ?, ?)", (name, *score))
