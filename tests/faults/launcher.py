"""Runs `curate` in a process of its own, and strikes it at a chosen step of its work.

A step is an SQL statement that writes, a change to a file, or a read from a socket. Counting steps puts a
fault where the command works, however long its imports take and however busy the machine is. The processes
are forked from a server that has imported the libraries once.
"""

import importlib
import json
import os
import resource
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

_FILE_EVENTS = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.link", "os.truncate"}
_READING_SQL = ("SELECT", "WITH", "PRAGMA foreign_key", "PRAGMA integrity", "PRAGMA table", "PRAGMA cache")
_VARIABLES = {
    # The server must start no thread, since a fork copies only one.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
    "PYTHONDONTWRITEBYTECODE": "1",  # those writes would count as steps
    "PYTHONUTF8": "1",
    "no_proxy": "127.0.0.1",
}


@dataclass(frozen=True)
class Fault:
    kind: str  # kill, interrupt, or full (no file can grow from then on)
    step: str  # sql (in a transaction), commit (a write that stands alone, or a BEGIN), file or network
    number: int  # it strikes just before this one, counted from 1
    delay: float = 0.0  # or this many seconds later, which reaches into SQLite, FFmpeg and PyTorch


@dataclass(frozen=True)
class Ended:
    status: int  # minus the signal's number, if one ended it
    output: str
    steps: dict[str, int]  # empty if it was killed
    has_written: bool


@contextmanager
def launcher():
    """Yields launch(commands, folder, fault, imports), which runs them at once and gives their `Ended`."""
    with subprocess.Popen(
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parents[2],
        env=os.environ | _VARIABLES,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:

        def launch(commands, folder, fault, imports):
            request = [commands, str(folder), fault and asdict(fault), list(imports)]
            print(json.dumps(request), file=server.stdin, flush=True)
            return [Ended(**fields) for fields in json.loads(server.stdout.readline())]

        yield launch


class _Watcher:
    def __init__(self, fault, notes):
        self.fault, self.notes = fault, notes
        self.steps, self.has_written = Counter(), False

    def step(self, name, writes):
        self.steps[name] += 1
        if (fault := self.fault) and (fault.step, fault.number) == (name, self.steps[name]):
            if fault.delay:
                threading.Thread(target=self._strike, daemon=True).start()
            else:
                self._strike()
        if writes and not self.has_written:
            self.has_written = True
            os.write(self.notes, b"w")

    def _strike(self):
        time.sleep(self.fault.delay)
        if self.fault.kind == "full":
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        else:
            os.kill(os.getpid(), signal.SIGKILL if self.fault.kind == "kill" else signal.SIGINT)

    def on_audit_event(self, event, arguments):
        if event == "open":
            path, _, flags = arguments
            if flags & (os.O_WRONLY | os.O_RDWR) and path != os.devnull and not isinstance(path, int):
                self.step("file", writes="lock" not in str(Path(os.fsdecode(path)).parts[-2:]))
        elif event in _FILE_EVENTS and not (event == "os.mkdir" and Path(arguments[0]).exists()):
            self.step("file", writes="lock" not in str(arguments[0]))

    def on_sql(self, db, statement):
        statement = statement.lstrip()
        if not statement.startswith(_READING_SQL) and statement != "PRAGMA user_version":
            writes = not statement.startswith(("BEGIN", "SAVEPOINT", "RELEASE", "COMMIT", "PRAGMA"))
            self.step("sql" if db.in_transaction else "commit", writes)

    def install(self):
        watcher = self

        class Connection(sqlite3.Connection):
            def execute(self, statement, *values):
                watcher.on_sql(self, statement)
                return super().execute(statement, *values)

            def executemany(self, statement, rows):
                watcher.on_sql(self, statement)
                return super().executemany(statement, rows)

            def backup(self, target, **options):
                watcher.step("commit", writes=True)
                return super().backup(target, **options)

        def watch_reads(name):
            original = getattr(socket.socket, name)

            def read(*arguments):  # The request has gone out by now, so the server still acts on it.
                watcher.step("network", writes=False)
                return original(*arguments)

            setattr(socket.socket, name, read)

        sqlite3.connect = partial(sqlite3.connect, factory=Connection)
        watch_reads("recv")
        watch_reads("recv_into")
        sys.addaudithook(self.on_audit_event)


def _be_the_command(arguments, folder, fault, output, notes):
    from tests.command import exit_status_of_main

    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    sys.stdout, sys.stderr = (os.fdopen(stream, "w", buffering=1, closefd=False) for stream in (1, 2))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    sys.argv = ["curate", *arguments]
    watcher = _Watcher(fault and Fault(**fault), notes)
    watcher.install()
    try:
        status = exit_status_of_main()
    except BaseException:
        traceback.print_exc()
        status = 1
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout.flush()
    os.write(notes, json.dumps(watcher.steps).encode())
    return status


def _start(arguments, folder, fault):
    (output, output_end), (notes, notes_end) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        status = 1
        try:
            status = _be_the_command(arguments, folder, fault, output_end, notes_end)
        finally:
            os._exit(status)
    os.close(output_end)
    os.close(notes_end)
    return child, output, notes


def _finish(child, output, notes):
    with os.fdopen(output, encoding="utf-8") as said, os.fdopen(notes, encoding="utf-8") as noted:
        text, facts = said.read(), noted.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return Ended(status, text, json.loads(facts.strip("w") or "{}"), "w" in facts[:1])


def _serve():
    for line in sys.stdin:
        commands, folder, fault, imports = json.loads(line)
        for module in ("toxcurate.cli.main", "toxcurate.workspace", "filelock", *imports):
            importlib.import_module(module)
        started = [_start(arguments, folder, fault) for arguments in commands]
        print(json.dumps([asdict(_finish(*process)) for process in started]), flush=True)


if __name__ == "__main__":
    _serve()
