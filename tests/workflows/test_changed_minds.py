"""Long seeded sequences of ordinary changes of mind, with what always holds checked after every step.

MINDS_TIMES=20 searches twenty times as long, and MINDS_SEED=1 searches other sequences.
"""

import os
import random

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.workflows.changed_minds.curating import CuratedProject
from tests.workflows.changed_minds.desks import PaperDesk, StudioDesk
from tests.workflows.changed_minds.recordings import make_recordings

TIMES, SEED = int(os.environ.get("MINDS_TIMES", "1")), int(os.environ.get("MINDS_SEED", "0"))


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return make_recordings(tmp_path_factory.mktemp("recordings"))


def play(project, steps):
    """Takes the named actions in order, with seeded choices. An argument may follow a colon."""
    rng = random.Random(SEED)
    for step in steps.split():
        name, *arguments = step.split(":")
        getattr(project, name)(rng, *arguments)
        project.what_always_holds()
    project.teardown()


def test_what_always_holds_after_any_sequence(recordings, tmp_path_factory):
    @seed(SEED)
    def start():
        return CuratedProject(tmp_path_factory.mktemp("project"), recordings, PaperDesk())

    # Shrinking a sequence would take minutes. A failure prints the steps as they were drawn.
    search = settings(
        max_examples=3 * TIMES,
        stateful_step_count=40,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(start, settings=search)


def test_it_holds_after_each_action_once(recordings, tmp_path):
    steps = """begin add_or_remove_a_question:shouting export change_split_settings:20/80/0
        change_split_settings:100/0/0 import_table add_or_remove_a_question:target rename_a_class
        change_guidelines sync answer edit_text hold round_in_a_spreadsheet sync gold_out_and_back
        back_up transcribe_again edit_spans undo change_answers scrape label_a_round gold_out_and_back
        restore forget export"""
    play(CuratedProject(tmp_path, recordings, PaperDesk()), steps)


def test_it_holds_through_label_studio_and_a_restore(recordings, studio, tmp_path):
    steps = """begin export edit_text back_up scrape add_or_remove_a_question sync answer rename_a_class
        change_guidelines add_or_remove_a_question sync change_answers restore export forget export"""
    play(CuratedProject(tmp_path, recordings, StudioDesk(studio)), steps)
