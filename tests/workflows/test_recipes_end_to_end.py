"""Every recipe, from `scrape` through the real Label Studio to `export`, with scripted answers."""

import random
from pathlib import Path

import pytest

from tests.command import configure
from tests.datasets.annotated import load_with_huggingface
from tests.datasets.synthetic import sentence
from tests.media import make_video
from tests.youtube import canned_youtube
from toxcurate.datasets.reading import read_dataset

SARCASM = Path(__file__).parents[2] / "docs" / "examples" / "sarcasm.toml"
PEOPLE = ("first", "second", "third")
# Each video gives two items. The first gets the first answer, and the second the other.
ANSWERS = {
    "toxcmm": (
        {"toxicity": "non-toxic", "severity": "0", "sentiment": "positive"},
        {"toxicity": "toxic", "severity": "1", "sentiment": "negative"},
    ),
    "mmob": (
        {"video_class": "benign", "audio_class": "benign", "loud": "no"},
        {"video_class": "malicious", "audio_class": "malicious", "loud": "yes"},
    ),
    "detoxy": ({"toxicity": "non-toxic"}, {"toxicity": "toxic"}),
    "dravidian-sentiment": ({"sentiment": "positive"}, {"sentiment": "not-language"}),
    "dravidian-homophobia": ({"homophobia": "non-anti-LGBT+"}, {"homophobia": "transphobic"}),
    SARCASM: ({"sarcasm": "sincere", "target": "none"}, {"sarcasm": "sarcastic", "target": "person"}),
}


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("videos"), random.Random(0)
    for seed in range(3):
        first, second = sentence(rng, 6), sentence(rng, 6)
        cues = f"1\n00:00:00,100 --> 00:00:01,400\n{first}.\n\n2\n00:00:02,500 --> 00:00:03,900\n{second}.\n"
        make_video(folder / f"{seed}.mp4", 4, seed=seed, size=(64, 48), fps=10).with_suffix(
            ".srt"
        ).write_text(cues)
    return folder


@pytest.mark.parametrize("recipe", ANSWERS, ids=lambda recipe: Path(recipe).stem)
def test_recipe(recipe, make_workspace, videos, studio, tmp_path, curate):
    workspace = make_workspace(recipe)
    configure(workspace, split={"ratios": [1, 1, 1]}, cut={"window_seconds": 2, "min_hindi_share": 0})
    if workspace.recipe.unit == "comment":
        rng = random.Random(0)
        with canned_youtube() as youtube:
            for letter in "abc":
                comments = [{"id": str(n), "text": sentence(rng), "author": "@a-commenter"} for n in range(2)]
                curate(workspace, "scrape", youtube.add(letter * 11, comments=comments))
    else:
        curate(workspace, "scrape", videos)
        curate(workspace, "transcribe", "--subtitles")
        curate(workspace, "cut")
    items = curate(workspace, "list", "items", "--json").rows
    expected = {item["id"]: ANSWERS[recipe][number % 2] for number, item in enumerate(items)}

    curate(studio.attach(workspace), "annotate", "add", *PEOPLE, "--scripted")
    curate(workspace, "annotate", "push")
    assert [studio.answer(workspace, name, expected.get) for name in PEOPLE] == [6, 6, 6]
    curate(workspace, "annotate", "pull")
    curate(workspace, "export", tmp_path / "out")

    loaded = load_with_huggingface(tmp_path / "out", tmp_path / "cache")
    assert loaded.num_rows == {"train": 2, "validation": 2, "test": 2}
    for split in loaded.values():
        for row in split.with_format("arrow")[:].to_pylist():
            row.update(
                {task: split.features[task].int2str(row[task]) for task in workspace.recipe.task_names}
            )
            assert {name: row[name] for name in expected[row["id"]]} == expected[row["id"]]
            assert all(
                row[kind] if kind == "text" else row[kind]["bytes"] for kind in workspace.recipe.modalities
            )
    curate("audit", tmp_path / "out")

    curate(workspace, "export", tmp_path / "paper", "--format", "paper")
    other = make_workspace(recipe)
    configure(other, cut={"window_seconds": 2})
    curate(other, "import", other.recipe.name, tmp_path / "paper")
    curate(other, "export", tmp_path / "back", "--keep-splits")
    compared = ["split", "text", *ANSWERS[recipe][0]]
    ours, back = (
        read_dataset(tmp_path / name).rows[compared].to_numpy().tolist() for name in ("out", "back")
    )
    assert sorted(back) == sorted(ours)
