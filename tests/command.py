"""Running the real command line, and changing a workspace's settings as a user would."""

import io
import json
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

import tomlkit

from toxcurate.cli.main import main
from toxcurate.workspace import Workspace


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.stdout.split("\n") if line]

    @property
    def suggestion(self):
        """The arguments of the command that a refusal offers to copy."""
        lines = (self.stdout + self.stderr).split("\n")
        return shlex.split(lines[lines.index("If this guess is right, run:") + 1])[1:]


def run_curate(*arguments, stdin="", ok=True, process=False):
    """Runs `curate`. A leading Workspace becomes `-w`. With ok=False it must fail; with None, either will do.

    It calls the entry point in this process, which saves the imports, unless process=True.
    """
    if arguments and isinstance(arguments[0], Workspace):
        arguments = ("-w", arguments[0].root, *arguments[1:])
    result = (_in_new_process if process else _in_this_process)([str(a) for a in arguments], stdin)
    assert ok is None or (result.status == 0) == ok, f"exit {result.status}\n{result.stdout}\n{result.stderr}"
    assert "Traceback" not in result.stderr, result.stderr
    return result


def _in_new_process(arguments, stdin):
    command = [sys.executable, "-m", "toxcurate", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False)
    return Result(done.returncode, done.stdout, done.stderr)


def exit_status_of_main():
    """Runs the command in `sys.argv`, and ends as the interpreter would, short of exiting."""
    try:
        main()
    except SystemExit as stop:
        if not isinstance(stop.code, str):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    return 0


def _in_this_process(arguments, stdin):
    given, out, err = (io.TextIOWrapper(io.BytesIO(data), "utf-8") for data in (stdin.encode(), b"", b""))
    with (
        patch.multiple(sys, argv=["curate", *arguments], stdin=given),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        status = exit_status_of_main()
    out.seek(0)
    err.seek(0)
    return Result(status, out.read(), err.read())


def configure(workspace, **settings):
    """Edits curate.toml, as in configure(workspace, cut={"max_seconds": 5}), and reloads the recipe."""
    path = workspace.root / "curate.toml"
    document = tomlkit.parse(path.read_text(encoding="utf-8"))
    for key, value in settings.items():
        if isinstance(value, dict) and key in document:
            document[key].update(value)
        else:
            document[key] = value
    path.write_text(tomlkit.dumps(document), encoding="utf-8")
    with Workspace(workspace.root) as reopened:
        workspace.recipe = reopened.recipe
    return workspace
