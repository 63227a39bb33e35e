"""What commands share: the workspace, `--json`, `--ray [ADDRESS]`, and options made from `Options`."""

import functools
import inspect
import re
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import Field, fields
from datetime import date
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from typer import Context, Option, Typer
from typer.core import TyperCommand

import toxcurate as tc
from toxcurate.options import ImportOptions, Options
from toxcurate.options import read_columns as read_columns
from toxcurate.options import read_pairs as read_pairs


def _typer_option(field: Field[Any]) -> Any:
    _, declared = get_args(field.type)
    names = declared.names.split() or ["--" + field.name.replace("_", "-")]
    return Option(*names, metavar=declared.metavar, help=declared.help)


def _import_option(name: str) -> Any:
    """An option of `curate import`, for the other commands that read tables."""
    return _typer_option(ImportOptions.__dataclass_fields__[name])


_JsonOption = Annotated[bool, Option("--json", help="Print JSON Lines, and nothing else, on stdout.")]
OnlyOption = Annotated[
    list[str] | None,
    Option("--source", metavar="NAME", help="Only this source: its id, title or file name. May be repeated."),
]
RayOption = Annotated[
    str | None,
    Option(
        metavar="[ADDRESS]",
        help="Transcribe and encode on a Ray cluster: HOST:PORT, ray://HOST:PORT or auto. "
        "With no address: $RAY_ADDRESS, or else Ray on this machine alone.",
    ),
]
ColumnOption = Annotated[list[str] | None, _import_option("columns")]
RenameOption = Annotated[list[str] | None, _import_option("label_map")]
MissingOption = Annotated[list[str] | None, _import_option("missing")]
VotesOption = Annotated[list[str] | None, _import_option("votes")]
CountsOption = Annotated[list[str] | None, _import_option("counts")]
SharesOption = Annotated[list[str] | None, _import_option("shares")]

_ADDRESS = re.compile(r"auto|local|ray://.*|([\w.-]+|\[[\da-fA-F:]+\]):\d+")
_running: ContextVar[Context] = ContextVar("command")


class Commands(Typer):
    """A group whose commands all take `--json`.

    A command whose parameter `options` is annotated with a subclass of `Options` takes an option for each of
    that class's fields, and gets them as one object.
    """

    def command(self, *names: Any, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(*names, **settings)
        return lambda function: register(_with_shared_options(function))


def wants_json() -> bool:
    return bool(_running.get().params["as_json"])


def workspace_root() -> Path:
    return Path(_running.get().find_root().obj)


def open_workspace() -> "tc.Workspace":
    """Opens the workspace that `-w` names. It is closed when the command ends."""
    return _running.get().with_resource(tc.Workspace(workspace_root()))


def ray_choice(given: str | None) -> bool | str:
    return given is not None and (given or True)


class CommandWithRay(TyperCommand):
    """Reads `--ray [ADDRESS]`, since Typer has no option whose value may be left out.

    Among sources, the word after `--ray` is its value only if it looks like an address.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        takes_sources = any(param.param_type_name == "argument" for param in self.params)
        with_value = {
            name for param in self.params if not getattr(param, "is_flag", True) for name in param.opts
        }
        words, place = list(args), 0
        while place < len(words) and words[place] != "--":
            if words[place] == "--ray":
                after = words[place + 1] if place + 1 < len(words) else "-"
                if not (_ADDRESS.fullmatch(after) if takes_sources else not after.startswith("-")):
                    words[place] = "--ray="
            place += 2 if words[place] in with_value else 1
        return super().parse_args(ctx, words)


@functools.cache
def _parameter(field: Field[Any]) -> inspect.Parameter:
    """The parameter from which Typer makes a field's option."""
    kind, declared = get_args(field.type)
    default = field.default
    if get_origin(kind) in (Union, UnionType):
        kind = get_args(kind)[0]
    if declared.read or default == ():
        kind, default = list[str], None
    elif kind is bool:
        default = False
    elif kind is date:
        kind = str  # `ScrapeOptions` reads a day, for the call as for the command.
    annotation: Any = Annotated[kind, _typer_option(field)]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _value(field: Field[Any], given: Any) -> Any:
    """A field's value, from what Typer read for its option."""
    kind, declared = get_args(field.type)
    if declared.read:
        return declared.read(given or [])
    if kind is bool:
        return not field.default if given else field.default
    return given


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    own = dict(inspect.signature(command).parameters)
    options_class: type[Options] | None = own.pop("options").annotation if "options" in own else None
    declared = fields(options_class) if options_class else ()

    def run(ctx: Context, as_json: _JsonOption = False, **given: Any) -> None:
        _running.set(ctx)
        if options_class:
            given["options"] = options_class(**{f.name: _value(f, given.pop(f.name)) for f in declared})
        command(**given)

    *shared, _ = inspect.signature(run).parameters.values()
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for parameter in (*own.values(), *map(_parameter, declared), *shared)
    ]
    functools.update_wrapper(run, command)
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
