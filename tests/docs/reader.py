"""A scripted reader, who types a page's commands in order and runs its Python."""

import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from tests.command import run_curate
from tests.docs.pages import SHELLS, shell_commands, shell_lines
from toxcurate.annotate.studio.scripted import Answer, answer_as
from toxcurate.workspace import Workspace
from toxcurate.workspace.queries.annotators import everyone

_BEYOND_LOOPBACK = re.compile(r"://(?!127\.0\.0\.1:)|--search|@\w")


class Reader(ExitStack):
    """`swaps` replaces what a test cannot have, such as YouTube or a large model. Each must find its text.

    `choose(name, item id)` gives the classes with which each person answers.
    """

    def __init__(self, swaps, choose=None):
        super().__init__()
        self.swaps, self.choose = swaps, choose
        self.printed = {}  # by command line, after the swaps

    def follow(self, blocks):
        for old in self.swaps:
            assert any(old in block.code for block in blocks), f"the page no longer has {old!r}"
        codes = [self._swapped(block.code) for block in blocks]
        assert not any(map(_BEYOND_LOOPBACK.search, codes)), "swap every address for a loopback one"
        names = {"input": lambda prompt: self._label(names["workspace"])}
        for block, code in zip(blocks, codes, strict=True):
            if block.language == "python":
                exec(compile(code, block.heading, "exec"), names)
            else:
                assert block.language in SHELLS
                for line in shell_lines(code):
                    for words, output in shell_commands(line):
                        self._type(words, output, should_work="# exit status 1" not in line)
        if "workspace" in names:
            names["workspace"].close()

    def _swapped(self, code):
        for old, new in self.swaps.items():
            code = code.replace(old, new)
        return code

    def _type(self, words, output, should_work):
        program, *arguments = words
        if program == "cd":
            return os.chdir(*arguments)
        assert program == "curate", words
        if arguments[:2] == ["annotate", "serve"]:
            server = self.enter_context(_terminal(arguments))
            assert any("is running" in line for line in server.stdout)
        elif arguments == ["review"]:
            with _terminal(arguments) as page:
                assert httpx.get(page.stdout.readline().split()[-1], trust_env=False).is_success
        elif "--watch" in arguments:
            self._watch(arguments)
        else:
            result = run_curate(*arguments, stdin="y\n", ok=should_work)
            self.printed[" ".join(words)] = result.stdout + result.stderr
            if output:
                Path(output).write_text(result.stdout, encoding="utf-8")

    def _watch(self, arguments):
        """People answer whenever the command says that it waits for them."""
        with _terminal(arguments) as watching, Workspace(".") as workspace:
            for line in watching.stdout:
                if "Waiting for" in line:
                    self._label(workspace)
                elif "Next: " in line and "annotate sync" not in line:
                    assert "Annotation is complete" in line
                    return
        raise AssertionError("it stopped before the items were labelled")

    def _label(self, workspace):
        for name in [person.name for person in everyone(workspace)]:
            answer_as(workspace, name, lambda item, name=name: Answer(self.choose(name, item)))


@contextmanager
def _terminal(arguments):
    """`curate` in a process of its own, which Ctrl+C must stop cleanly."""
    with subprocess.Popen(
        [sys.executable, "-m", "toxcurate", *arguments],
        stdout=subprocess.PIPE,
        encoding="utf-8",
        # Tests that were started in the background would pass on their deafness to Ctrl+C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()
    assert process.returncode == 0
