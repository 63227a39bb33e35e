"""Finding and parsing recipe files."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from toxcurate.errors import CurateError
from toxcurate.schemas.recipe import Recipe

BUILT_IN_FOLDER = Path(__file__).parent / "recipes"
MAX_RECIPE_BYTES = 1_000_000
MAX_KEY_DEPTH = 100
_PROBLEMS_SHOWN = 20

_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{MAX_KEY_DEPTH}}}", re.MULTILINE)


def built_in_recipes() -> list[str]:
    return sorted(path.stem for path in BUILT_IN_FOLDER.glob("*.toml"))


def read_recipe_text(name_or_file: str | Path) -> str:
    built_in = str(name_or_file).lower() in built_in_recipes()
    path = BUILT_IN_FOLDER / f"{str(name_or_file).lower()}.toml" if built_in else Path(name_or_file)
    if not path.is_file():
        raise CurateError(
            f"There is no recipe {str(name_or_file)!r}. "
            f"Give the path of a TOML file, or one of: {', '.join(built_in_recipes())}."
        )
    if path.stat().st_size > MAX_RECIPE_BYTES:
        raise CurateError(f"{path} is over {MAX_RECIPE_BYTES:,} bytes, too large to be a recipe.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise CurateError(f"{path} is not UTF-8, as TOML must be. Save it again as UTF-8.") from error


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    # The parser's time and memory grow with the square of a key's depth.
    if _DEEP_KEY.search(text):
        raise CurateError(f"{origin} has a key that is over {MAX_KEY_DEPTH} levels deep. Remove it.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise CurateError(f"{origin} is not valid TOML: {error}.") from error


def parse_recipe(text: str, origin: str) -> Recipe:
    """`origin` names the file in error messages."""
    try:
        return Recipe.model_validate(parse_toml(text, origin))
    except (OverflowError, RecursionError) as error:  # from compiling a pattern
        raise CurateError(f"{origin} has a pattern that is too large or too deep. Simplify it.") from error
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:_PROBLEMS_SHOWN]:
            key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                message = "unknown key; check its spelling, and the table that it stands under"
            problems.append(f"\n  {key}: {message}" if key else f"\n  {message}")
        raise CurateError(
            f"{origin} is not a valid recipe. Mend the following:{''.join(problems)}"
        ) from error


def load_recipe(name_or_file: str | Path) -> Recipe:
    """A built-in recipe by name, or any recipe file by path."""
    return parse_recipe(read_recipe_text(name_or_file), str(name_or_file))
