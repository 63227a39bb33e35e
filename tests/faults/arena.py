"""The folder in which commands are struck, and putting it back as it was before each trial."""

import shutil
import sqlite3
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from tests.faults.launcher import launcher
from tests.faults.snapshots import differences, snapshot
from tests.web import serve_site
from toxcurate.annotate.studio.connection import saved_connection
from toxcurate.annotate.studio.environment import DATABASE_FILE as STUDIO_DATABASE
from toxcurate.annotate.studio.server import DATA_FOLDER, running_server
from toxcurate.workspace import Workspace


@dataclass(frozen=True)
class Reference:
    """An unbroken run of a scenario."""

    start: Path
    end: Path
    steps: dict[str, int]
    before: dict
    after: dict


class Arena(ExitStack):
    """Commands run in `stage`. Its workspace `w` has a Label Studio, which stays up from trial to trial."""

    def __init__(self, folder, scenarios):
        super().__init__()
        self.folder, self.stage, self.inputs = folder, folder / "stage", folder / "inputs"
        self.stage.mkdir(exist_ok=True)
        self.inputs.mkdir()
        self.site = self.enter_context(serve_site())
        self._launch = self.enter_context(launcher())
        self._scenarios, self._references = scenarios, {}
        self._studio = self.stage / "w" / DATA_FOLDER
        self._server = None
        self.fields = {"site": self.site.url(""), "stage": self.stage, "inputs": self.inputs}

    def workspace(self, name="w"):
        return Workspace(self.stage / name)

    def serve(self):
        """Starts the server for `w`. Only one scenario's preparation may do so."""
        with self.workspace() as workspace:
            self.enter_context(running_server(workspace, port=0))
            self._server = saved_connection(workspace)

    def words(self, command):
        """Fills in the command's fields, to which a preparation may add."""
        return [word.format(server=self._server, **self.fields) for word in command.split()]

    def launch(self, name, fault=None):
        scenario = self._scenarios[name]
        return self._launch([self.words(scenario.command)], self.stage, fault, scenario.imports)[0]

    def launch_together(self, *names):
        scenarios = [self._scenarios[name] for name in names]
        commands = [self.words(scenario.command) for scenario in scenarios]
        return self._launch(commands, self.stage, None, [name for s in scenarios for name in s.imports])

    def finish(self, name):
        """Runs the command again, and says how the end differs from that of an unbroken run."""
        again, refusal = self.launch(name), self._scenarios[name].once_only
        if again.status and not (refusal and refusal in again.output):
            return [f"The rerun failed: {again.output}"]
        return differences(self.snapshot(name), self.reference(name).after)

    def snapshot(self, name):
        found = snapshot(self.stage, self._studio)
        if not self._uses_studio(name):  # It may have been started since the reference was taken.
            found = {path: entry for path, entry in found.items() if not path.startswith(f"w/{DATA_FOLDER}")}
            found.pop("w", None)
        return found

    def reference(self, name):
        if name not in self._references:
            scenario = self._scenarios[name]
            self.restore(self.reference(scenario.follows).end if scenario.follows else None)
            for prepare in scenario.prepare:
                prepare(self)
            start, before = self._save(f"before {name}"), self.snapshot(name)
            ended = self.launch(name)
            assert ended.status == 0, f"{name}: {ended.output}"
            end, after = self._save(f"after {name}"), self.snapshot(name)
            assert after != before, f"{name} changes nothing"
            self._references[name] = Reference(start, end, ended.steps, before, after)
        return self._references[name]

    def restore(self, saved):
        for path in [*self.stage.glob("w/*"), *self.stage.iterdir()]:
            if path not in (self._studio, self._studio.parent):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        if saved:
            shutil.copytree(saved / "stage", self.stage, dirs_exist_ok=True)
            if (saved / STUDIO_DATABASE).exists():
                _copy_database(saved / STUDIO_DATABASE, self._studio / STUDIO_DATABASE)

    def _save(self, label):
        saved = self.folder / label

        def live_studio(parent, names):
            return [name for name in names if Path(parent, name) == self._studio]

        shutil.copytree(self.stage, saved / "stage", ignore=live_studio)
        if self._server:
            _copy_database(self._studio / STUDIO_DATABASE, saved / STUDIO_DATABASE)
        return saved

    def _uses_studio(self, name):
        scenario = self._scenarios[name]
        return Arena.serve in scenario.prepare or bool(
            scenario.follows and self._uses_studio(scenario.follows)
        )


def _copy_database(source, target):
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target, timeout=60)) as copy:
        original.backup(copy)
