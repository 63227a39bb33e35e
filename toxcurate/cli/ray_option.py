"""`--ray [ADDRESS]`. Typer has no option whose value may be left out."""

import re
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

RayOption = Annotated[
    str | None,
    typer.Option(
        metavar="[ADDRESS]",
        help="Transcribe and encode on a Ray cluster: HOST:PORT, ray://HOST:PORT or auto. "
        "With no address: $RAY_ADDRESS, or else Ray on this machine alone.",
    ),
]

_ADDRESS = re.compile(r"auto|local|ray://.*|([\w.-]+|\[[\da-fA-F:]+\]):\d+")


def ray_choice(given: str | None) -> bool | str:
    return given is not None and (given or True)


class CommandWithRay(TyperCommand):
    """Among sources, the word after `--ray` is its value only if it looks like an address."""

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
