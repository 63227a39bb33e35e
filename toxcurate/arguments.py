"""Taking arguments as people pass them: one value in place of many, and a folder in place of a workspace."""

import sys
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast, get_args

import lazy_loader

T = TypeVar("T")


def one_or_many(given: Iterable[T] | Path) -> Iterable[T]:
    """A lone string, path or number is one value, and not a sequence of letters. Many are not read yet."""
    return [cast(T, given)] if isinstance(given, str | Path | int | float) else given


def attach_public_names(
    package: str, file: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """As `lazy_loader.attach_stub`, but each function that needs a workspace also takes its folder."""
    load, list_names, names = lazy_loader.attach_stub(package, file)
    namespace = vars(sys.modules[package])
    for name in names:  # With EAGER_IMPORT set, they are there already, and would never be wrapped.
        namespace.pop(name, None)

    def load_taking_a_folder(name: str) -> Any:
        found = load(name)
        if isinstance(found, FunctionType) and (workspace_class := _workspace_class(found)):
            found = namespace[name] = _taking_a_folder(found, workspace_class)
            found.__module__, found.__name__, found.__qualname__ = package, name, name  # for pickle
        return found

    return load_taking_a_folder, list_names, names


def _workspace_class(call: FunctionType) -> type | None:
    """The class that the call's `workspace` must be. None if it has none, or reads a path in its own way."""
    annotation = call.__annotations__.get("workspace")
    kinds = get_args(annotation) or (annotation,)
    return None if Path in kinds else kinds[0]


def _taking_a_folder(call: Callable[..., Any], workspace_class: type) -> Callable[..., Any]:
    """The workspace that this opens is left open, since the call's result may read from it later."""

    @wraps(call)
    def with_workspace(*arguments: Any, **keywords: Any) -> Any:
        if isinstance(keywords.get("workspace"), str | Path):
            keywords["workspace"] = workspace_class(keywords["workspace"])
        elif arguments and isinstance(arguments[0], str | Path):
            arguments = (workspace_class(arguments[0]), *arguments[1:])
        return call(*arguments, **keywords)

    return with_workspace
