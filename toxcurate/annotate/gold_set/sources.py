"""Where gold comes from: a random sample for the experts, or a table."""

from pathlib import Path

from toxcurate.annotate.answers import Classes
from toxcurate.annotate.gold_set.settling import (
    GoldItem,
    agreed_classes,
    describe_opinion,
    reasons_for,
    settle_gold,
)
from toxcurate.annotate.questions import questions_of
from toxcurate.annotate.resolving import resolve_changes
from toxcurate.annotate.rounds.assignments import random_key
from toxcurate.curate.corrections import add_correction
from toxcurate.display import tabular
from toxcurate.errors import CurateError
from toxcurate.files import digest
from toxcurate.schemas.recipe import InvalidAnswers, Recipe
from toxcurate.tables import Role, Row, read_table, write_table_to_edit
from toxcurate.text.lexicon import load_lexicon
from toxcurate.wording import counted
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import active
from toxcurate.workspace.queries.assignments import unsent_items
from toxcurate.workspace.queries.gold import save_gold
from toxcurate.workspace.queries.items import get_items, raw_text
from toxcurate.workspace.queries.labels import label_standing
from toxcurate.workspace.queries.outputs import writing_output

_PROBLEMS_SHOWN = 10
_WRITTEN = "text_revision"  # a column that tells an edited text from one left as it was written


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
    """Stores a table of `item`, the tasks, `rationale` and `text` as gold. Returns how many items changed.

    An empty cell changes nothing, so an item may be gold on some tasks only. A wrong row stores nothing.
    """
    recipe, path = workspace.recipe, Path(path)
    roles = [
        Role("item", declared=("item", "id", "item_id")),
        Role("rationale", declared=("rationale", "reason", "explanation", "why")),
        *(
            Role(name, declared=[old for old, new in recipe.present_names.items() if new == name])
            for name in recipe.allowed_answers
        ),
    ]
    table = read_table(path, [*roles, "text", _WRITTEN], ["item", recipe.task_names])
    with workspace.transaction():
        resolve_changes(workspace)
        before = {gold.item: gold for gold in settle_gold(workspace)}
        found: dict[str, tuple[Classes, str]] = {}
        texts: dict[str, str] = {}
        problems = []
        for row in table.rows:
            item, has_classes = row.cells["item"], any(row.cells.get(task) for task in recipe.task_names)
            if not (has_classes or item in before):
                continue
            try:
                _check_item(workspace, item)
                if has_classes:
                    entry = _gold_entry(recipe, row, before.get(item))
                    if found.setdefault(item, entry)[0] != entry[0]:
                        raise InvalidAnswers(f"{item} has other classes on an earlier line")
            except InvalidAnswers as error:
                problems.append(f"\n  line {row.line}: {error}")
            else:
                texts |= _new_text(workspace, item, row)
        if problems:
            raise CurateError(
                f"{path} has {counted(len(problems), 'wrong row')}, so nothing was stored. Mend the table, "
                f"and run this again.{''.join(problems[:_PROBLEMS_SHOWN])}"
            )
        if not (found or texts):
            raise CurateError(f"{path} gives no item a class. Fill in {', '.join(recipe.task_names)}.")
        stored = {item: (gold.classes, gold.rationale) for item, gold in before.items()}
        changed = {item: entry for item, entry in found.items() if stored.get(item) != entry}
        for item, (classes, rationale) in changed.items():
            save_gold(workspace, item, classes, rationale, "table")
        lexicon = load_lexicon(recipe.lexicon, workspace.root)
        for item, text in texts.items():
            add_correction(workspace, item, text, "curator", lexicon)
        resolve_changes(workspace)
    return len(changed.keys() | texts.keys())


def _check_item(workspace: Workspace, item: str) -> None:
    if (row := label_standing(workspace, item)) is None:
        raise InvalidAnswers(f"there is no item {item!r}; `curate list items` gives the ids")
    if row["superseded"]:
        raise InvalidAnswers(f"an edit has replaced {item}; `curate list items` gives its successor")
    if row["imported"]:
        raise InvalidAnswers(f"{item} has an imported label, and such items are never handed out as gold")


def _gold_entry(recipe: Recipe, row: Row, before: GoldItem | None) -> tuple[Classes, str]:
    """The item's classes and rationale, with what was settled already where the row says nothing."""
    classes, rationale = _classes(recipe, row), row.cells.get("rationale", "")
    if before is None:
        return recipe.with_derived(classes), rationale
    earlier = agreed_classes(recipe, before.opinions) if before.classes is None else before.classes
    rewritten = set(recipe.to_ask(classes)) - set(recipe.questions)
    classes = recipe.with_derived({n: v for n, v in earlier.items() if n not in rewritten} | classes)
    if rule := recipe.broken_constraint(classes):
        raise InvalidAnswers(f"with the item's other gold classes, the row breaks the rule that {rule}")
    if rationale in ("", before.rationale):
        rationale = reasons_for(recipe, classes, before.opinions) if before.opinions else before.rationale
    return classes, rationale


def _classes(recipe: Recipe, row: Row) -> Classes:
    if row.overflow:
        raise InvalidAnswers(f"{row.overflow[0]!r} is under no heading; put the rationale in quotation marks")
    questions = questions_of(recipe)
    given = {name: questions[name].from_cell(cell) for name in questions if (cell := row.cells.get(name))}
    return recipe.complete(given, asked=recipe.derive(given))


def _new_text(workspace: Workspace, item: str, row: Row) -> dict[str, str]:
    """The row's text by item, if the curator typed it. An old table's must not undo a later correction."""
    if not (text := " ".join(row.cells.get("text", "").split())):
        return {}
    written = row.cells.get(_WRITTEN) or _mark(raw_text(workspace, item) or "")
    (current,) = get_items(workspace, [item])
    return {} if _mark(text) in (written, _mark(current.text)) else {item: text}


def _mark(text: str) -> str:
    """The letter keeps a spreadsheet from reading it as a number."""
    return f"t{digest(text.split())[:8]}"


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
                describe_opinion(recipe, a) for a in gold.opinions if gold.classes is None or a.text
            ),
            "clip_file": item.video or item.audio,
            _WRITTEN: _mark(item.text),
        }
        for gold, item in zip(entries, get_items(workspace, (gold.item for gold in entries)), strict=True)
    ]


def write_gold(workspace: Workspace, path: str | Path) -> int:
    """Writes `list_gold` as a table that `read_gold` takes, and returns the number of rows."""
    if not (rows := list_gold(workspace)):
        raise CurateError("There is no gold yet. Start with `curate annotate gold --sample`.")
    sources = [item.source for item in get_items(workspace, (str(row["item"]) for row in rows))]
    with writing_output(workspace, "table", Path(path), sources):
        write_table_to_edit(Path(path), list(rows[0]), (list(row.values()) for row in rows))
    return len(rows)


gold = list_gold  # its name in `tc.annotate`
