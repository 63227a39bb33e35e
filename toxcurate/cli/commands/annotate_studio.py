"""`curate annotate serve`, `connect` and `pull`."""

import signal
import sys
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated

import typer

from toxcurate.cli.common import JsonOption, open_workspace, print_json, print_rows

app = typer.Typer()

ReplaceOption = Annotated[
    bool, typer.Option("--replace", help="Leave the server or database used so far. Pull from it first.")
]


@app.command()
def serve(
    ctx: typer.Context,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Default: the last one used, or 8080. 0 takes a free one."),
    ] = None,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The HTTPS address of a proxy in front of the server.")
    ] = None,
    database: Annotated[
        str | None,
        typer.Option(metavar="URL", envvar="TOXCURATE_DATABASE", help="postgresql://user:password@host/name"),
    ] = None,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run Label Studio on this machine until Ctrl+C, installing it on first use.

    The options are remembered.

    Example: curate annotate serve --port 8080
    """
    from toxcurate.annotate.studio.server import running_server

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options = {"public_url": public_url, "database": database}
    with running_server(open_workspace(ctx), port, replace=replace, **options) as server:
        if as_json:
            print_json({"url": server.url, "public_url": server.public_url, "log": server.log})
        else:
            print(f"Label Studio is running at {server.public_url}. Stop it with Ctrl+C.")
            print("Next, in another terminal: curate annotate add NAME...")
        sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            server.wait()


@app.command()
def connect(
    ctx: typer.Context,
    url: Annotated[str, typer.Argument(help="The address of your team's Label Studio.")],
    token: Annotated[
        str | None,
        typer.Option(
            envvar="LABEL_STUDIO_API_KEY", help="A legacy or personal access token. Asked for if absent."
        ),
    ] = None,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Use a Label Studio that your team already runs, in place of `serve`.

    Example: curate annotate connect https://label.example.org
    """
    from toxcurate.annotate.studio.server import connect_server

    workspace = open_workspace(ctx)
    token = token or typer.prompt("Token", hide_input=True, err=True)
    blind = connect_server(workspace, url, token, replace=replace)
    if as_json:
        print_json({"url": url, "blind": blind})
    else:
        print(f"Connected to {url}.")
    if not blind:
        print(
            "This server has no roles: any annotator can open, change or delete another's project. Changed "
            "answers are detected and not counted, but looking cannot be. "
            "`curate annotate serve` prevents both.",
            file=sys.stderr,
        )


@app.command()
def pull(ctx: typer.Context, as_json: JsonOption = False) -> None:
    """Fetch, validate and store new and changed answers, and bring the labels up to date.

    Example: curate annotate pull
    """
    from toxcurate.annotate.campaign import pull_answers

    print_rows([asdict(pull_answers(open_workspace(ctx)))], as_json)
