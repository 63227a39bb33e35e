"""However a file is damaged, its reader gives a result or a `CurateError`, and a refusal changes nothing.

For a longer search, FUZZ_TIMES=50 multiplies the rounds, and FUZZ_SEED=1 takes other damage.
"""

import os
import re
import traceback
from contextlib import contextmanager
from random import Random

import pytest

from tests.inputs.mutations import mutate
from tests.inputs.readers import READERS
from toxcurate.errors import CurateError
from toxcurate.files import PARTIAL_PREFIX

TIMES, SEED = float(os.environ.get("FUZZ_TIMES", 1)), os.environ.get("FUZZ_SEED", "0")
# These readers look for the files that a cell names, so no cell may lead out of the test's folder.
FOLLOW_PATHS = ("url_lists", "comment_tables", "corpus_tables")
LEADS_OUT = re.compile(rb"(?<![\w:/\]])[/\\~]|\.\.[/\\]")


class Undo(Exception):
    pass


@contextmanager
def undone(workspace):
    """Yields a function that gives the records. They are put back afterwards."""
    if workspace is None:
        yield list
        return
    tables = [row[0] for row in workspace.db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    with pytest.raises(Undo), workspace.transaction() as db:
        yield lambda: [[tuple(row) for row in db.execute(f"SELECT * FROM {table}")] for table in tables]
        raise Undo


def attempt(case, path):
    """Whether the file was accepted."""
    with undone(case.workspace) as records:
        before = records()
        try:
            case.read(path)
            accepted = True
        except CurateError as error:
            assert str(error) and records() == before
            accepted = False
    return accepted


@pytest.mark.parametrize("name", READERS)
def test_damage_gives_a_result_or_a_clean_refusal(make_workspace, tmp_path, name):
    folder = tmp_path / "files"
    folder.mkdir()
    case = READERS[name](make_workspace, folder)
    assert attempt(case, case.files[0]) and attempt(case, case.files[-1])
    faults = {}
    for number in range(round(case.rounds * TIMES)):
        random = Random(f"{SEED} {name} {number}")
        path = random.choice(case.files)
        original = path.read_bytes()
        damaged = mutate(original, random)
        if name in FOLLOW_PATHS and LEADS_OUT.search(damaged):
            continue
        path.write_bytes(damaged)
        try:
            attempt(case, path)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = ([frame for frame in frames if "toxcurate" in frame.filename] or frames)[-1]
            place = f"{type(error).__name__} at {last.filename}:{last.lineno}"
            faults.setdefault(place, f"round {number}, {path.name}: {place}: {ascii(str(error))[:200]}")
        path.write_bytes(original)
    assert not faults, "\n".join(faults.values())
    assert not list(tmp_path.rglob(f"{PARTIAL_PREFIX}*"))
