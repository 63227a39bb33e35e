"""A package's public names, each imported when it is first used."""

import sys
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any


def load_names_lazily(package: str) -> None:
    """Makes the imports under `if TYPE_CHECKING:` in the package's `__init__.py` work at run time.

    Editors and type checkers read the same block, so they cannot disagree with it.
    """
    sys.modules[package].__class__ = _LazyPackage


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
        return getattr(import_module(module), original)

    def __setattr__(self, name: str, value: object) -> None:
        # Importing a submodule binds it here, which would hide a function of the same name.
        if not (isinstance(value, ModuleType) and name in self.__all__):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*self.__all__, *(name for name in vars(self) if name.startswith("__"))]
