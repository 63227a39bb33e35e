"""All that the page shows of an item: its words with their doubts, its flags, its label and the votes."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

from toxcurate.annotate.answers import class_reader, standing_answers
from toxcurate.curate.editing.changes import hold_mark
from toxcurate.curate.editing.span_text import tidy, words_of_item
from toxcurate.schemas.flags import DISPUTED_TRANSCRIPT, is_doubted, is_held
from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.records import Item, Source, Word
from toxcurate.schemas.tasks import Task
from toxcurate.text.lexicon import Lexicon, load_lexicon
from toxcurate.text.spacing import join_words
from toxcurate.text.word_finder import WordFinder
from toxcurate.workflows.review.media import item_reel, named_source
from toxcurate.workflows.searching import Search
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries import review as queries
from toxcurate.workspace.queries.holds import holds_on
from toxcurate.workspace.queries.rows import from_row

Json = dict[str, Any]


def cards(workspace: Workspace, ids: str, search: str = "") -> list[Json]:
    """`ids` has spaces between them. One that is no longer here gets no card."""
    recipe, wanted = workspace.recipe, ids.split()
    lexicon = load_lexicon(recipe.lexicon, workspace.root)
    finders = Search(workspace, search).finders if search else []
    source_of = cache(partial(named_source, workspace))
    answers = defaultdict(list)
    standing = standing_answers(workspace, queries.assignment_reasons(workspace, wanted), wanted)
    for answer in sorted(standing, key=lambda answer: (not answer.is_vote, answer.annotator)):
        answers[answer.item].append(
            {
                "annotator": answer.annotator,
                "reason": answer.reason,
                "outcome": answer.outcome,
                "classes": _classes(recipe, answer.classes),
                "text": answer.text,
                "rationale": answer.rationale,
            }
        )
    holds = holds_on(workspace, wanted)
    return [
        _card(workspace, row, source_of(row["source"]), lexicon, finders)
        | {"answers": answers[row["id"]], "holds": list(map(hold_mark, holds.get(row["id"], ())))}
        for row in queries.item_details(workspace, wanted).fetchall()
    ]


def _card(
    workspace: Workspace, row: sqlite3.Row, source: Source, lexicon: Lexicon, finders: list[WordFinder]
) -> Json:
    item, recipe = from_row(Item, row), workspace.recipe
    near = queries.words_near(workspace, source.id, item.start or 0, item.end) if item.end else []
    words = words_of_item(near, item, row["raw_text"])
    is_transcript = tidy(item.text) == join_words(words)
    label = row["classes"] and {
        "classes": _classes(recipe, class_reader(recipe)(row["classes"])),
        "votes": json.loads(row["votes"]),
        "method": row["method"],
    }
    return {
        "id": item.id,
        "source": source.id,
        "title": source.title or source.id,
        "start": item.start,
        "end": item.end,
        "text": item.text,
        "raw_text": row["raw_text"],
        "pieces": _pieces(item, words if is_transcript else [], lexicon, finders),
        "confidence": item.confidence if item.text == row["raw_text"] else None,
        "flags": list(map(_flag, item.flags)),
        "suspected": lexicon.suspected(item.text, item.sounds_like),
        "replaced": bool(row["superseded"]),
        "reel": item_reel(workspace, source, item),
        "label": label,
        "needs_expert": row["detail"],
    }


def _flag(name: str) -> Json:
    """Releasing an item clears the flags that hold it, and vouching for its text those that doubt it."""
    return {
        "name": name,
        "holds": is_held([name]),
        "doubts": is_doubted([name]) or name == DISPUTED_TRANSCRIPT,
    }


def _classes(recipe: Recipe, classes: Mapping[str, str]) -> list[Json]:
    """The tasks that have a class, and the features that are present."""
    tasks = [
        {"task": task.name, "title": task.title_of(name), "tone": _tone(task, name)}
        for task in recipe.tasks
        if (name := classes.get(task.name))
    ]
    present = [box.name for box in recipe.features if classes.get(box.name) == "yes"]
    return tasks + [{"task": name, "title": name, "tone": ""} for name in present]


def _tone(task: Task, name: str) -> str:
    """Only a task with classes of interest gives its classes a colour."""
    return "found" if name in task.of_interest else "labelled" if task.of_interest else ""


def _pieces(item: Item, words: Sequence[Word], lexicon: Lexicon, finders: list[WordFinder]) -> list[Json]:
    """The text, word by word. Words have times and doubts only while they are the transcriber's."""
    texts = [word.text.strip() for word in words] or re.findall(r"\S+", item.text)
    # Romanising keeps the spaces, and gives a loan its English spelling.
    romans = item.roman.split() if len(item.roman.split()) == len(texts) else texts
    pieces, position = [], 0
    for number, (text, roman) in enumerate(zip(texts, romans, strict=True)):
        word = words[number] if words else Word(0, 0, text)
        marks = {
            "doubtful": is_doubted(word.flags),
            "suspected": lexicon.suspected(text, word.sounds_like),
            "wanted": any(finder.find_either(text, roman) for finder in finders),
        }
        start = max(position, item.text.find(text, position))
        pieces.append(
            {
                "space": item.text[position:start],
                "text": text,
                "marks": [name for name in marks if marks[name]],
                "sounds_like": word.sounds_like,
                **({"start": word.start, "end": word.end} if words else {}),
            }
        )
        position = start + len(text)
    return pieces
