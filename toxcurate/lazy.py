"""A package's public names, each imported when it is first used."""

import sys
from collections.abc import Callable
from functools import cached_property, wraps
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, get_args


def load_names_lazily(package: str) -> None:
    """Makes the imports under `if TYPE_CHECKING:` in the package's `__init__.py` work at run time.

    Editors and type checkers read the same block, so they cannot disagree with it.
    """
    sys.modules[package].__class__ = _LazyPackage


def _workspace_class(call: FunctionType) -> type | None:
    """The class that the call's `workspace` must be. None if it has none, or reads a path in its own way."""
    annotation = call.__annotations__.get("workspace")
    kinds = get_args(annotation) or (annotation,)
    return None if Path in kinds else kinds[0]


def _taking_a_folder(call: Callable[..., Any], open_workspace: type) -> Callable[..., Any]:
    """`call`, with a workspace's folder allowed in its place. That stays open for results that are lazy."""

    @wraps(call)
    def with_workspace(*arguments: Any, **keywords: Any) -> Any:
        if isinstance(keywords.get("workspace"), str | Path):
            keywords["workspace"] = open_workspace(keywords["workspace"])
        elif arguments and isinstance(arguments[0], str | Path):
            arguments = (open_workspace(arguments[0]), *arguments[1:])
        return call(*arguments, **keywords)

    return with_workspace


class _LazyPackage(ModuleType):
    @cached_property
    def _homes(self) -> dict[str, tuple[str, str]]:
        """For each public name, its module and its name there."""
        import ast

        blocks = ast.parse(Path(str(self.__file__)).read_bytes()).body
        (block,) = (b for b in blocks if isinstance(b, ast.If) and ast.unparse(b.test) == "TYPE_CHECKING")
        return {
            alias.asname or alias.name: (str(line.module), alias.name)
            for line in block.body
            if isinstance(line, ast.ImportFrom)
            for alias in line.names
        }

    def __getattr__(self, name: str) -> Any:
        if name not in self.__all__:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}", name=name, obj=self)
        module, original = self._homes[name]
        if module == self.__name__:
            return import_module(f"{module}.{original}")
        found = getattr(import_module(module), original)
        if isinstance(found, FunctionType) and (opener := _workspace_class(found)):
            found = vars(self)[name] = _taking_a_folder(found, opener)
            found.__module__, found.__name__, found.__qualname__ = self.__name__, name, name  # for pickle
        return found

    def __setattr__(self, name: str, value: object) -> None:
        # Importing a submodule binds it here, which would hide a function of the same name.
        if not (isinstance(value, ModuleType) and name in self.__all__):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*self.__all__, *(name for name in vars(self) if name.startswith("__"))]
