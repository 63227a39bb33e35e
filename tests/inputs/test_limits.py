"""Each limit in docs/limits.md is refused past its edge, in little memory and time."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("resource", reason="the caps need a POSIX system")
from tests.inputs.past_limits import CASES

ROOT = Path(__file__).parents[2]


def test_every_limit_in_the_manual_has_a_case():
    _, sizes, *_ = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8").split("\n## ")
    lines = sizes.splitlines()
    assert [line.split("|")[1].strip() for line in lines if line.startswith("| ")][1:] == list(CASES)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_each_limit_is_refused_past_its_edge(tmp_path):
    # Each thread's stack, and Arrow's own allocator, would reserve memory that the cap counts as used.
    settings = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    command = [sys.executable, "-m", "tests.inputs.past_limits", tmp_path]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | settings, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    messages = {row["name"]: row["message"] for row in map(json.loads, done.stdout.splitlines())}
    assert not {
        name: messages[name] for name, (_, words) in CASES.items() if words not in str(messages[name])
    }
