"""Workspaces of synthetic labelled items, without media."""

import json
import random

from toxcurate.schemas.records import Item, Source
from toxcurate.workspace.queries.items import add_items
from toxcurate.workspace.queries.sources import save_sources

TOXCMM_LABELS = [
    {"toxicity": "toxic" if severity != "0" else "non-toxic", "severity": severity, "sentiment": sentiment}
    for severity, sentiment in zip(
        "0000001122", ["positive", *["neutral"] * 4, *["negative"] * 5], strict=True
    )
]


def sentence(rng, words=9):
    return " ".join("".join(rng.choices("abdeghiklmnoprstu", k=rng.randint(3, 7))) for _ in range(words))


def add_video(workspace, name, rows, speaker=None, **source):
    """`rows` are (text, classes). The items are called name-0, name-1 and so on."""
    items = [
        Item(f"{name}-{index}", name, "cut", index * 10, index * 10 + 5, text, speaker=speaker)
        for index, (text, _) in enumerate(rows)
    ]
    with workspace.transaction() as db:
        save_sources(workspace, [Source(name, **{"url": f"https://example.org/{name}", **source})])
        add_items(workspace, items)
        db.executemany(
            "INSERT INTO labels (item, classes, method) VALUES (?, ?, 'majority')",
            [(item.id, json.dumps(classes)) for item, (_, classes) in zip(items, rows, strict=True)],
        )


def add_videos(workspace, count, labels=TOXCMM_LABELS, *, sizes=(1, 8), prefix="v", also=(), **source):
    """Videos of unrelated sentences. Each also gets the texts in `also`."""
    rng = random.Random(prefix)
    with workspace.transaction():
        for video in range(count):
            texts = [*(sentence(rng) for _ in range(rng.randint(*sizes))), *also]
            add_video(workspace, f"{prefix}{video}", [(text, rng.choice(labels)) for text in texts], **source)


def splits_by_id(splitting):
    return dict(zip(splitting.frame["id"], splitting.frame["split"], strict=True))
