"""A disk that really is full: a few megabytes of memory, mounted where only this test's processes see it.

TOXCURATE_FULL_DISK names other scenarios to try, with semicolons between them.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

DISK_MEGABYTES = 24
_MOUNT = f'mount -t tmpfs -o size={DISK_MEGABYTES}m none "$0" && exec "$@"'


def test_commands_name_a_full_disk_and_finish_once_there_is_room(tmp_path):
    (tmp_path / "stage").mkdir()
    on_a_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", _MOUNT, tmp_path / "stage"]
    if not shutil.which("unshare") or subprocess.run([*on_a_small_disk, "true"], check=False).returncode:
        pytest.skip("this system gives a process no mounts of its own")
    names = os.environ.get("TOXCURATE_FULL_DISK", "init;scrape addresses;cut").split(";")
    command = [*on_a_small_disk, sys.executable, "-m", "tests.faults.test_full_disk", tmp_path, *names]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def fill_up(arena, name):
    """Runs the command with no room, and then with more each time, until it succeeds."""
    arena.restore(arena.reference(name).start)
    filler = arena.stage / "filler"
    for attempt, kilobytes in enumerate([0, 36, 48, 72, 128, 256, 512, 1024, 4096]):
        filler.write_bytes(b"")
        filler.write_bytes(bytes(max(0, shutil.disk_usage(arena.stage).free - kilobytes * 1024)))
        ended = arena.launch(name)
        if ended.status == 0 and attempt:
            break
        if "Traceback" in ended.output or not re.search("Free some space|free disk space", ended.output):
            yield f"With {kilobytes} kB free: {ended.output}"
    filler.unlink()
    yield from arena.finish(name)


if __name__ == "__main__":
    from tests.faults.arena import Arena
    from tests.faults.scenarios import SCENARIOS

    with Arena(Path(sys.argv[1]), SCENARIOS) as opened:
        assert shutil.disk_usage(opened.stage).total == DISK_MEGABYTES * 2**20, "it is a real disk"
        problems = [f"{name}: {problem}" for name in sys.argv[2:] for problem in fill_up(opened, name)]
    sys.exit("\n".join(problems) or None)
