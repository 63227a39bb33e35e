"""Strikes each writing command at a random step, runs it again, and compares with an unbroken run.

TOXCURATE_KILLS sets the number of kills: 10 by default, and 200 for a release. There are a fifth as many
trials each of Ctrl-C, of files that cannot grow, and of a command started twice at once.
TOXCURATE_FAULT_SEED draws other moments. `-s` prints the tally.
"""

import os
import random
import signal
from collections import Counter

import pytest

if os.name != "posix":
    pytest.skip("the launcher forks, and sends signals", allow_module_level=True)

from tests.faults.arena import Arena
from tests.faults.launcher import Fault
from tests.faults.scenarios import SCENARIOS
from tests.faults.snapshots import differences

KILLS = int(os.environ.get("TOXCURATE_KILLS", "10"))
OTHER_TRIALS = KILLS // 5
SEED = os.environ.get("TOXCURATE_FAULT_SEED", "0")
_LONGEST_DELAY_SECONDS = 0.01


def trials(kind, count):
    """Goes round the scenarios, in a new order each time. The slow ones come last, in every other round."""
    rng, names = random.Random(f"{SEED} {kind}"), []
    quick = [name for name, scenario in SCENARIOS.items() if not scenario.is_slow]
    for lap in range(count // len(quick) + 1):
        names += rng.sample(quick, len(quick))
        names += [name for name in SCENARIOS if name not in quick and lap % 2 == 0]
    return [pytest.param(kind, n, name, id=f"{kind} {n}: {name}") for n, name in enumerate(names[:count], 1)]


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    with Arena(tmp_path_factory.mktemp("faults"), SCENARIOS) as opened:
        yield opened


@pytest.fixture(scope="module")
def tally():
    counts = Counter()
    yield counts
    print("", *(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")


def draw_fault(kind, number, steps):
    """First the kind of step, so that a command's many statements do not crowd out its few renames."""
    rng = random.Random(f"{SEED} {kind} {number}")
    step = rng.choice(sorted(steps))
    delay = rng.uniform(0, _LONGEST_DELAY_SECONDS) if kind == "kill" and rng.random() < 0.25 else 0
    return Fault(kind, step, 1 + int(rng.random() * steps[step]), delay)


@pytest.mark.parametrize(
    ("kind", "number", "name"),
    [*trials("kill", KILLS), *trials("interrupt", OTHER_TRIALS), *trials("full", OTHER_TRIALS)],
)
def test_a_rerun_ends_as_an_unbroken_run_does(arena, tally, kind, number, name):
    reference = arena.reference(name)
    fault = draw_fault(kind, number, reference.steps)
    arena.restore(reference.start)
    struck = arena.launch(name, fault)
    tally[f"{kind}, trials"] += 1
    tally[f"{kind}, before the command ended"] += struck.status != 0
    tally[f"{kind}, before it ended and after its first write"] += struck.status != 0 and struck.has_written
    story = f"{fault} of {reference.steps}\n{struck.output}"
    assert "Traceback" not in struck.output, story
    if struck.status and kind == "kill":
        assert struck.status == -signal.SIGKILL, story
    elif struck.status and kind == "interrupt":
        assert (struck.status, "Finished work is kept" in struck.output) == (130, True), story
    elif struck.status:
        assert "disk" in struck.output, story
    assert not (unlike := arena.finish(name)), "\n".join([story, *unlike])


@pytest.mark.parametrize(("kind", "number", "name"), trials("twice", OTHER_TRIALS))
def test_two_at_once_do_the_work_once(arena, kind, number, name):
    reference, refusal = arena.reference(name), SCENARIOS[name].once_only or "Another command"
    arena.restore(reference.start)
    both = arena.launch_together(name, name)
    assert any(ended.status == 0 for ended in both), both
    assert all(ended.status == 0 or refusal in ended.output for ended in both), both
    assert not (unlike := differences(arena.snapshot(name), reference.after)), "\n".join(unlike)


@pytest.mark.parametrize(("name", "judgments"), [("annotate sync", 12), ("annotate pull", 18)])
def test_the_unbroken_runs_store_every_answer(arena, name, judgments):
    """So a rerun that ends as they do has lost none."""
    after = arena.reference(name).after
    answers = [task for task in after["w/studio/label_studio.sqlite3: tasks"] if task[-1]]
    assert len(after["w/curate.db: judgments"]) == len(answers) >= judgments
