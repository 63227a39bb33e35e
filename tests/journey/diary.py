"""Taking the journey's steps, and writing down what each did. A step that fails does not stop the others."""

import json
import traceback
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from tests.command import Result, run_curate
from tests.journey.watch import mark_step

DIARY_FILE = "diary.jsonl"


@dataclass
class Step:
    number: int
    arguments: list[str]  # without `curate -w DIR`
    as_expected: bool = True
    output: str = ""
    hub_requests: list[str] = field(default_factory=list)
    may_download: bool = False

    def __str__(self):
        return " ".join(self.arguments)


class Diary:
    def __init__(self, folder, hub):
        self._file, self._hub, self._count = folder / DIARY_FILE, hub, 0

    @contextmanager
    def step(self, *arguments, may_download=False):
        self._count += 1
        step = Step(self._count, list(map(str, arguments)), may_download=may_download)
        mark_step(step.number)
        self._hub.requests.clear()
        try:
            yield step
        except Exception:
            step.as_expected, step.output = False, step.output + traceback.format_exc()
        step.hub_requests = list(self._hub.requests)
        with self._file.open("a", encoding="utf-8") as file:
            print(json.dumps(asdict(step)), file=file)

    def curate(self, workspace, *arguments, ok=True, stdin="", may_download=False):
        result = Result(1, "", "")
        with self.step(*arguments, may_download=may_download) as step:
            result = run_curate("-w", workspace or ".", *arguments, stdin=stdin, ok=None)
            step.as_expected, step.output = ok in (None, result.status == 0), result.stdout + result.stderr
        return result


def read_diary(folder):
    lines = (folder / DIARY_FILE).read_text(encoding="utf-8").splitlines()
    return [Step(**json.loads(line)) for line in lines]
