"""What is decided before Ray starts."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toxcurate.curate import cutting, pipeline
from toxcurate.curate.cluster.worker import places_on


@pytest.mark.parametrize(
    ("words", "sources", "ray"),
    [
        ("a.mp4", ["a.mp4"], False),
        ("--ray", [], True),
        ("--ray a.mp4 b.mp4", ["a.mp4", "b.mp4"], True),
        ("a.mp4 --ray --no-clips", ["a.mp4"], True),
        ("--ray https://videos.test:8080", ["https://videos.test:8080"], True),
        ("--ray head.test:6379 a.mp4", ["a.mp4"], "head.test:6379"),
        ("--ray [::1]:6379", [], "[::1]:6379"),
        ("--ray ray://head:10001 a.mp4", ["a.mp4"], "ray://head:10001"),
        ("--ray auto a.mp4", ["a.mp4"], "auto"),
        ("--ray ./auto", ["./auto"], True),
        ("--ray=head:1 take:2", ["take:2"], "head:1"),
        ("--model --ray a.mp4", ["a.mp4"], False),
        ("--ray -- --ray", ["--ray"], True),
    ],
)
def test_an_address_is_told_from_a_source(curate, workspace, monkeypatch, words, sources, ray):
    calls = []
    monkeypatch.setattr(
        pipeline, "iter_run", lambda _, named, __, **k: calls.append((list(named), k["ray"])) or []
    )
    curate(workspace, "run", *words.split())
    assert calls == [(sources, ray)]


@pytest.mark.parametrize(("words", "ray"), [("--ray --json", True), ("--ray head", "head")])
def test_without_sources_any_word_is_the_address(curate, workspace, monkeypatch, words, ray):
    calls = []
    monkeypatch.setattr(cutting, "iter_cut", lambda *_, **k: calls.append(k["ray"]) or [])
    curate(workspace, "cut", *words.split())
    assert calls == [ray]


@pytest.mark.parametrize("command", ["transcribe", "cut", "run"])
def test_without_ray_the_extra_is_named(curate, workspace, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "toxcurate[ray]" in curate(workspace, command, "--ray", ok=False).stderr


@given(st.integers(0, 200), st.integers(0, 16), st.booleans())
def test_every_core_and_every_gpu_has_one_worker(cores, cards, wanted):
    node = {"NodeID": "a", "NodeManagerAddress": "b", "Resources": {"CPU": float(cores), "GPU": float(cards)}}
    places = places_on(node, wanted)
    assert sum(place.cores for place in places) == cores
    assert sum(place.gpu for place in places) == min(cards, cores) * wanted
    assert all(1 <= place.cores < 8 for place in places)
