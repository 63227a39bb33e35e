import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.journey import watch
from tests.journey.diary import Step, read_diary
from tests.journey.steps import WHISPER
from toxcurate.annotate.studio.environment import server_python
from toxcurate.curate.speech.checkpoint import find_checkpoint
from toxcurate.curate.speech.voice_model import find_voice_model
from toxcurate.files import cache_folder


@dataclass
class Journey:
    folder: Path
    home: Path
    steps: list[Step]
    log: Path  # what reached the process's own stdout and stderr, as native libraries' messages do
    trace: Path


@pytest.fixture(scope="session")
def journey(tmp_path_factory):
    """The steps, taken once by a new user: no variables, an empty home, and the C locale."""
    root = tmp_path_factory.mktemp("journey")
    folder, home, models = (root / name for name in ("work", "home", "models"))
    for each in (folder, home, models):
        each.mkdir()
    server_python()
    find_voice_model()
    whisper = find_checkpoint(WHISPER).folder.parents[1]
    (models / whisper.name).symlink_to(whisper)
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "TOXCURATE_CACHE": str(cache_folder()),
        "HF_HUB_CACHE": str(models),
        "OMP_NUM_THREADS": "1",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONWARNDEFAULTENCODING": "1",
    }
    command, log, trace = [sys.executable, "-m", "tests.journey.steps", folder], root / "log", root / "trace"
    with log.open("wb") as output:
        command = command if watch.obstacle() else watch.watched(command, trace)
        done = subprocess.run(command, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    steps = read_diary(folder)
    if done.returncode:
        failures = [f"{step}\n{step.output}" for step in steps if not step.as_expected]
        pytest.fail("\n".join([log.read_text(encoding="utf-8", errors="replace")[-3000:], *failures[:3]]))
    return Journey(folder, home, steps, log, trace)


@pytest.fixture
def can_watch():
    if reason := watch.obstacle():
        pytest.skip(reason)
