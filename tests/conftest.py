import os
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


def pytest_configure(config):
    if config.getoption("numprocesses"):
        # The workers inherit it. OpenMP's threads spin while they wait, on cores that another worker needs.
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `-n`, a file's tests share a worker. Each worker has its own Label Studio, on a free port."""
    for item in items:
        file = item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(next(filter(file.startswith, FOLDERS_FOR_ONE_WORKER), file)))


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
