"""Where gold comes from: a random sample for the experts, or a table."""

from collections.abc import Mapping
from pathlib import Path

from toxcurate.annotate.gold_set.settling import describe_opinion, gold_items, settle_gold
from toxcurate.annotate.resolving import resolve_changes
from toxcurate.annotate.rounds.assignments import random_key
from toxcurate.annotate.statistics.rating_tables import class_key
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import InvalidAnswers, Recipe
from toxcurate.schemas.tasks import FEATURE_SPELLINGS, look_up
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import active
from toxcurate.workspace.queries.assignments import unsent_items
from toxcurate.workspace.queries.gold import gold_candidate, save_gold
from toxcurate.workspace.queries.items import get_items
from toxcurate.workspace.spreadsheets import Row, read_table, write_table_to_edit

_PROBLEMS_SHOWN = 10


def sample_gold(workspace: Workspace, size: int | None = None) -> int:
    """Grows the gold set to `size` with random items for the experts to label, and returns how many are new.

    The default is enough for qualification, and one phase's worth more to hide in batches.
    """
    settings = workspace.recipe.annotation
    size = size or (settings.qualification_phases + 1) * settings.phase_items
    with workspace.transaction():
        if not active(workspace, "expert"):
            raise CurateError(
                "Gold is labelled by experts. Add them with `curate annotate add NAME --role expert`."
            )
        present = sum(gold.state not in ("bad-clip", "held") for gold in settle_gold(workspace))
        pool = unsent_items(workspace)
        if not pool and not present:
            raise CurateError("There is no unsent item to make gold of. `curate status` says what is next.")
        pool.sort(key=lambda item: random_key(settings.seed, "gold sample", item))
        drawn = pool[: max(0, size - present)]
        for item in drawn:
            save_gold(workspace, item, None, "", "experts")
    return len(drawn)


def read_gold(workspace: Workspace, path: str | Path) -> int:
    """Stores the gold in a table of `item`, the tasks and `rationale`, and returns how many items changed.

    Rows without any class are passed over. If a row is wrong, nothing is stored.
    """
    recipe, path = workspace.recipe, Path(path)
    columns = {"item": ("id", "item_id"), "rationale": ("reason", "explanation", "why")} | dict.fromkeys(
        recipe.allowed_answers, ()
    )
    table = read_table(path, columns, ["item", recipe.task_names])
    with workspace.transaction():
        before = {gold.item: (gold.classes, gold.rationale) for gold in gold_items(workspace)}
        found: dict[str, tuple[dict[str, str], str]] = {}
        problems = []
        for row in table.rows:
            if not any(row.cells.get(task) for task in recipe.task_names):
                continue
            item = row.cells["item"]
            try:
                _check_item(workspace, item)
                entry = _classes(recipe, row), row.cells.get("rationale", before.get(item, (None, ""))[1])
                if found.setdefault(item, entry)[0] != entry[0]:
                    raise InvalidAnswers(f"{item} has other classes on an earlier line")
            except InvalidAnswers as error:
                problems.append(f"\n  line {row.line}: {error}")
        if problems:
            raise CurateError(
                f"{path} has {counted(len(problems), 'wrong row')}, so nothing was stored. Mend the table, "
                f"and run this again.{''.join(problems[:_PROBLEMS_SHOWN])}"
            )
        if not found:
            raise CurateError(f"{path} gives no item a class. Fill in {', '.join(recipe.task_names)}.")
        changed = {item: entry for item, entry in found.items() if before.get(item) != entry}
        for item, (classes, rationale) in changed.items():
            save_gold(workspace, item, classes, rationale, "table")
        resolve_changes(workspace)
    return len(changed)


def _check_item(workspace: Workspace, item: str) -> None:
    if (row := gold_candidate(workspace, item)) is None:
        raise InvalidAnswers(f"there is no item {item!r}; `curate list items` gives the ids")
    if row["superseded"]:
        raise InvalidAnswers(f"an edit has replaced {item}; `curate list items` gives its successor")
    if row["method"] == "imported":
        raise InvalidAnswers(f"{item} has an imported label, and such items are never handed out")


def _classes(recipe: Recipe, row: Row) -> dict[str, str]:
    if row.overflow:
        raise InvalidAnswers(f"{row.overflow[0]!r} is under no heading; put the rationale in quotation marks")
    spellings: dict[str, Mapping[str, str]] = {task.name: task.spellings() for task in recipe.tasks}
    spellings |= {box.name: FEATURE_SPELLINGS for box in recipe.features}
    given = {}
    for name, known in spellings.items():
        if cell := row.cells.get(name):
            given[name] = look_up(cell, known) or known.get(class_key(cell), cell)
    return recipe.complete(given)


@tabular
def list_gold(workspace: Workspace) -> list[dict[str, str | None]]:
    """A row per gold item. One that is not settled has the experts' opinions in place of classes."""
    recipe = workspace.recipe
    with workspace.transaction():
        entries = settle_gold(workspace)
    return [
        {
            "item": gold.item,
            **{name: (gold.classes or {}).get(name) for name in recipe.allowed_answers},
            "text": item.text,
            "rationale": gold.rationale,
            "expert_opinions": " | ".join(
                describe_opinion(recipe, a) for a in gold.opinions if not gold.classes
            ),
            "clip_file": item.video or item.audio,
        }
        for gold, item in zip(entries, get_items(workspace, (gold.item for gold in entries)), strict=True)
    ]


def write_gold(workspace: Workspace, path: str | Path) -> int:
    """Writes `list_gold` as a table that `read_gold` takes, and returns the number of rows."""
    if not (rows := list_gold(workspace)):
        raise CurateError("There is no gold yet. Start with `curate annotate gold --sample`.")
    write_table_to_edit(Path(path), list(rows[0]), (list(row.values()) for row in rows))
    return len(rows)
