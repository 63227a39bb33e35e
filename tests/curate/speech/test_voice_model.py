"""Getting the voice detector's model, with the real uv and an index of our own on loopback."""

import os
import socket
import sys
import zipfile

import pytest

import toxcurate as tc
from tests.web import serve_site
from toxcurate.curate.speech.voice_model import IN_WHEEL, find_voice_model, local_voice_model

WHEEL = "silero_vad-6.3-py3-none-any.whl"


@pytest.fixture(scope="module")
def model():
    return find_voice_model().read_bytes()


@pytest.fixture
def index(model, tmp_path, monkeypatch):
    """A machine that has no model yet, and whose package index is this site."""
    monkeypatch.setitem(sys.modules, "silero_vad", None)
    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    with serve_site() as site:
        settings = {"DEFAULT_INDEX": site.url("/"), "NO_CACHE": "1", "NO_CONFIG": "1", "HTTP_RETRIES": "0"}
        for name, value in settings.items():
            monkeypatch.setenv(f"UV_{name}", value)
        monkeypatch.setenv("TOXCURATE_CACHE", str(tmp_path / "cache"))
        yield site


def publish(index, folder, content):
    about = "silero_vad-6.3.dist-info"
    with zipfile.ZipFile(folder / WHEEL, "w") as wheel:
        wheel.writestr(IN_WHEEL.as_posix(), content)
        metadata = "Metadata-Version: 2.1\nName: silero-vad\nVersion: 6.3\nRequires-Dist: torch\n"
        wheel.writestr(f"{about}/METADATA", metadata)
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/RECORD", "")
    address = index.add(f"/{WHEEL}", folder / WHEEL)
    index.add("/silero-vad/", f'<a href="{address}">{WHEEL}</a>', "text/html")


def test_it_is_fetched_alone_and_once_unless_it_is_damaged(index, model, tmp_path):
    publish(index, tmp_path, model)
    assert find_voice_model().read_bytes() == model
    assert not index.hits("/torch/")
    asked = len(index.requests)
    find_voice_model().write_bytes(model[:100])
    assert len(index.requests) == asked
    assert find_voice_model().read_bytes() == model


def test_another_file_under_its_name_is_refused(index, model, tmp_path):
    publish(index, tmp_path, model + b"more")
    with pytest.raises(tc.CurateError, match="checksum is wrong"):
        find_voice_model()
    assert local_voice_model() is None


def test_an_index_that_cannot_be_reached_is_a_clear_error(index, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://me:canary@127.0.0.1:{closed.getsockname()[1]}/")
        with pytest.raises(tc.CurateError, match=r"(?s)not be downloaded.*Check the connection") as error:
            find_voice_model()
    assert "canary" not in str(error.value)


def test_the_doctor_does_not_fetch_it(index, checkpoint):
    (speech,) = (finding for finding in tc.doctor() if finding.check == "speech")
    assert (speech.status, index.requests) == ("warning", [])
    assert "no voice detector is downloaded" in speech.detail
