"""The scores that a ready-made classifier gave to items, kept so that each is worked out once."""

from collections.abc import Iterable

from toxcurate.workspace.queries.assignments import UNSENT
from toxcurate.workspace.queries.rows import among, first_column, first_value, tuples
from toxcurate.workspace.store import Workspace


def stored_scores(workspace: Workspace, scorer: str, items: Iterable[str]) -> dict[str, float]:
    wanted, parameters = among("item", items)
    query = f"SELECT item, score FROM classifier_scores WHERE scorer = ? AND {wanted}"
    return dict(tuples(workspace.db, query, (scorer, *parameters)))


def unscored_items(workspace: Workspace, scorer: str, total: int) -> list[str]:
    """Unsent items, until `total` have a score. Ids are digests, so their order favours no source."""
    scored = first_value(workspace, "SELECT count(*) FROM classifier_scores WHERE scorer = ?", scorer)
    query = f"""SELECT id FROM {UNSENT}
        AND NOT EXISTS (SELECT 1 FROM classifier_scores WHERE item = items.id AND scorer = ?)
        ORDER BY id LIMIT ?"""
    return first_column(workspace, query, scorer, max(0, total - scored))


def save_scores(workspace: Workspace, scorer: str, scores: Iterable[tuple[str, float]]) -> None:
    """From rows of item and score. An item that has been forgotten meanwhile is passed over."""
    with workspace.transaction() as db:
        statement = "REPLACE INTO classifier_scores SELECT id, ?, ? FROM items WHERE id = ?"
        db.executemany(statement, ((scorer, score, item) for item, score in scores))
