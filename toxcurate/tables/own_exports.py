"""Knowing one of our own exports, whose recipe declares what its tables hold."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from toxcurate.schemas.recipe import Recipe
from toxcurate.schemas.recipe_files import built_in_recipes, load_recipe

KIND = "toxcurate-export"
MANIFEST_FILE = "manifest.json"
RECIPE_FILE = "recipe.toml"
MAX_MANIFEST_BYTES = 20_000_000


def find_manifest(folder: Path) -> dict[str, Any] | None:
    path = folder / MANIFEST_FILE
    if not path.is_file() or path.stat().st_size > MAX_MANIFEST_BYTES:
        return None
    try:
        manifest = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("kind") == KIND else None


def declaring_recipe(table: Path) -> Path | None:
    """The recipe of the export that a table lies in, at its top or in one of its folders."""
    for folder in table.absolute().parents[:2]:
        if (folder / RECIPE_FILE).is_file() and find_manifest(folder):
            return folder / RECIPE_FILE
    return None


def counted_classes(table: Path, heading: str) -> Sequence[str]:
    """For an export's column `TASK_votes`, the classes that its lists count. Otherwise none."""
    tasks = load_recipe(declared).tasks if (declared := declaring_recipe(table)) else ()
    return next((task.class_names for task in tasks if heading == f"{task.name}_votes"), ())


def known_tasks(table: Path) -> list[str]:
    """The headings that are tasks in a table: its export's, or else those of the built-in recipes."""
    declared = declaring_recipe(table)
    recipes: list[Recipe] = list(map(load_recipe, [declared] if declared else built_in_recipes()))
    return list(dict.fromkeys(task for recipe in recipes for task in recipe.task_names))
