"""Small workspaces of generated clips and scripted answers, and ways to look into their exports."""

import json
import random

import pytest

from tests.datasets.synthetic import sentence
from tests.media import make_video
from toxcurate.annotate.people import enrol
from toxcurate.curate.scraping import ScrapeOptions, scrape
from toxcurate.schemas.records import Item
from toxcurate.workspace.queries.items import add_items

NAMES = ("first-realname", "second-realname", "third-realname")
CLIP_SECONDS = 1.0
TOXIC = {"toxicity": "toxic", "severity": "2", "sentiment": "negative"}
HARMLESS = {"toxicity": "non-toxic", "severity": "0", "sentiment": "neutral"}


def make_videos(folder, count, clips=2):
    return [
        make_video(folder / f"video{seed}.mp4", clips * CLIP_SECONDS, seed=seed, size=(64, 48), fps=10)
        for seed in range(count)
    ]


def add_clips(workspace, inputs, clips=2):
    """Scrapes files or addresses, and gives each some items with made-up text. Returns the items."""
    rng = random.Random(0)
    items = [
        Item(f"i{video}clip{n}", done.subject, "cut", n * CLIP_SECONDS, (n + 1) * CLIP_SECONDS, sentence(rng))
        for video, done in enumerate(scrape(workspace, inputs, ScrapeOptions(pause=0)))
        for n in range(clips)
    ]
    add_items(workspace, items)
    return items


def answer(workspace, item_id, answers, scripted=True):
    """Stores one answer for each of the first annotators, as a pull does."""
    enrol(workspace, NAMES, "annotator", scripted=scripted)
    with workspace.transaction() as db:
        db.execute("INSERT OR IGNORE INTO rounds (number, size, seats) VALUES (1, 100, 3)")
        for name, classes in zip(NAMES, answers, strict=False):
            sent = db.execute("INSERT INTO assignments (item, annotator) VALUES (?, ?)", (item_id, name))
            db.execute(
                "INSERT INTO judgments (assignment, answers) VALUES (?, ?)",
                (sent.lastrowid, json.dumps(classes)),
            )


def label_clips(workspace, items):
    """First clips are harmless, unanimously. Second clips are toxic, by two votes to one."""
    for item in items:
        answer(workspace, item.id, [TOXIC, TOXIC, HARMLESS] if item.start else [HARMLESS] * 3)


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def load_with_huggingface(folder, cache):
    import datasets

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
        patch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
        return datasets.load_dataset(str(folder), cache_dir=str(cache))
