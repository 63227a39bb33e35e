import os
from fnmatch import fnmatch
from pathlib import Path

import pytest
from hypothesis import settings

from tests.command import run_curate
from tests.studio import studio  # noqa: F401 (imported here so that all tests share one server)
from toxcurate.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Each has a costly fixture that its files share, or starts Ray, whose daemons pick their own ports.
FOLDERS_FOR_ONE_WORKER = ("tests/journey", "tests/curate/cluster", "tests/models/fusion")

# What `--quick` leaves out. A test is slow if it uses one of these fixtures, or if its path is listed.
BROWSER_FIXTURES = {"browser", "phone", "journey"}
SLOW_FIXTURES = {
    *BROWSER_FIXTURES,
    *("studio", "stock_studio", "any_studio"),  # Label Studio
    *("checkpoint", "transcriber"),  # Whisper
    "shared_data",  # whole published corpora
}
SLOW_PATHS = (
    # Whole journeys, fault injection and fuzzing.
    "journey/*",
    "faults/*",
    "inputs/test_*",
    "docs/test_guides.py",
    "test_notebook.py",
    "workflows/test_changed_minds.py",
    "workflows/test_demo.py",
    "workflows/test_recipes_end_to_end.py",
    # Label Studio, Ray and Whisper, where no fixture gives them away.
    "annotate/studio/test_server.py",
    "curate/cluster/test_two_nodes.py",
    "curate/speech/test_faults.py",
    "curate/speech/test_runtimes.py",
    "curate/speech/test_transcriber.py",
    "curate/speech/test_voice_model.py",
    "curate/test_adaptation.py",
    "curate/test_recognisers.py",
    "curate/test_stages.py",
    # PyTorch, or much training.
    "models/fusion/*",
    "models/test_across_datasets.py",
    "models/test_commands.py",
    "models/test_compression.py",
    "models/test_fingerprints.py",
    "models/test_long_media.py",
    "models/test_own_models.py",
    "models/test_partial_labels.py",
    "models/test_plain_install.py",
    "models/test_stack.py",
    "models/test_trainer.py",
    "models/test_wav2vec2.py",
    # The longest of the rest.
    "annotate/test_changes.py",
    "curate/media/test_copying.py",
    "curate/scraping/test_downloads.py",
    "curate/scraping/test_sidecars.py",
    "curate/scraping/test_web.py",
    "curate/scraping/test_youtube.py",
    "curate/test_copies.py",
    "curate/test_editing.py",
    "curate/test_forgotten.py",
    "curate/test_holds_in_copies.py",
    "curate/test_joins.py",
    "datasets/exporting/test_formats.py",
    "datasets/exporting/test_partial_labels.py",
    "datasets/importing/test_order.py",
    "datasets/importing/test_roles.py",
    "datasets/test_rehydrate.py",
    "datasets/test_split_history.py",
    "datasets/test_splitting.py",
    "workflows/test_after_a_restore.py",
    "workflows/test_doubt.py",
    "workflows/test_redacting.py",
    "workflows/test_upkeep.py",
    "test_packaging.py",
)


def is_slow_file(path):
    name = path.relative_to(Path(__file__).parent).as_posix()
    return any(fnmatch(name, pattern) for pattern in SLOW_PATHS)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Leave out the slow tests and the browser's.")


def pytest_ignore_collect(collection_path, config):
    """`--quick` does not even import the slow files, since some load PyTorch. None leaves it to pytest."""
    return True if config.getoption("quick") and is_slow_file(collection_path) else None


def pytest_configure(config):
    if config.getoption("quick"):
        chosen = config.option.markexpr
        config.option.markexpr = f"({chosen}) and not slow" if chosen else "not slow"
    if config.getoption("numprocesses"):
        # The workers inherit it. OpenMP's threads spin while they wait, on cores that another worker needs.
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the slow and the browser tests, and keeps a file's tests on one worker under `-n`.

    Each worker has its own Label Studio, on a free port.
    """
    for item in items:
        file = item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(next(filter(file.startswith, FOLDERS_FOR_ONE_WORKER), file)))
        if BROWSER_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.browser)
        if SLOW_FIXTURES.intersection(item.fixturenames) or is_slow_file(item.path):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data (../shared/data) is not part of the repository, and is absent")
    return folder


@pytest.fixture
def make_workspace(tmp_path):
    """make_workspace(recipe, language, name) gives a new workspace."""
    made = []

    def make(recipe="toxcmm", language=None, name=None):
        made.append(Workspace.create(tmp_path / (name or f"workspace{len(made)}"), recipe, language))
        return made[-1]

    yield make
    for workspace in made:
        workspace.close()


@pytest.fixture
def workspace(make_workspace):
    return make_workspace()


@pytest.fixture
def curate():
    return run_curate
