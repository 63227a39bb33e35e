import pytest

from tests.media import make_video
from tests.web import serve_site
from tests.youtube import canned_youtube


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("toxcurate.curate.scraping.pacing.RETRY_WAITS_SECONDS", (0, 0))


@pytest.fixture
def site():
    with serve_site() as running:
        yield running


@pytest.fixture
def youtube():
    with canned_youtube() as running:
        yield running


@pytest.fixture(scope="session")
def videos(tmp_path_factory):
    """Six different recordings, of 2 to 7 seconds."""
    folder = tmp_path_factory.mktemp("videos")
    return [make_video(folder / f"video{n}.mp4", 2 + n, seed=n, size=(64, 48)) for n in range(6)]


@pytest.fixture
def stored_bytes():
    """Everything that a workspace has written, to show what is not in it."""
    return lambda workspace: b"".join(p.read_bytes() for p in workspace.root.rglob("*") if p.is_file())
