"""The README and the guides, run as they are written."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.docs.pages import DOCS, ROOT, read_page
from tests.docs.reader import Reader
from tests.models.tiny import make_text_encoder, text_data
from tests.web import serve_site
from toxcurate.annotate.studio.form import label_config
from toxcurate.datasets.reading import read_dataset
from toxcurate.schemas.recipe_files import load_recipe
from toxcurate.workflows.demo import SAMPLE

IN_PYTHON = "The same in Python"
WHISPER = "openai/whisper-tiny"
# The sample's speech is English, and port 8080 may be taken.
SHELL_SWAPS = {
    "--language hi": "--language en",
    "curate run ": f"curate run --model {WHISPER} ",
    "annotate serve": "annotate serve --port 0",
    "--watch": "--watch --every 0.5",
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def site():
    with serve_site() as site:
        yield site


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return make_text_encoder(tmp_path_factory.mktemp("encoder"))


def blocks(page, *, python):
    return [block for block in read_page(DOCS / page).blocks if (block.heading == IN_PYTHON) == python]


def hosted(site, *names):
    return [site.add(f"/{name}.mp4", SAMPLE / f"{name}.mp4") for name in names]


def keep_recordings(*names):
    Path("recordings").mkdir()
    for name in names:
        shutil.copy(SAMPLE / f"{name}.mp4", "recordings")


def agreed(name, item):
    return {"severity": str(int(item[-1], 16) % 3), "sentiment": "negative"}


def publish():
    """Synthetic comments in DravidianCodeMix's layout. Three test rows repeat training rows."""
    cues = {"positive": ["lovely", "thanks", "kindly"], "negative": ["idiot", "rubbish", "moron"]}
    rows = text_data(cues=cues, recipe="dravidian-sentiment").rows
    rows.loc[rows.index[-3:], "text"] = rows["text"][1:4].to_numpy()
    Path("published").mkdir()
    for split, name in {"train": "train", "validation": "dev", "test": "test_with_labels"}.items():
        table = rows[rows["split"] == split].assign(category=rows["sentiment"].str.title())
        table.to_csv(
            f"published/kannada_sentiment_{name}.tsv", sep="\t", columns=["text", "category"], index=False
        )


def test_the_readme(site):
    install, *flow = (block for block in read_page(ROOT / "README.md").blocks if block.language == "sh")
    assert "curate demo" in install.code  # which has a test of its own
    swaps = SHELL_SWAPS | {"URL_OR_FILE...": " ".join(hosted(site, "kitchen", "office", "garden"))}
    with Reader(swaps, agreed) as reader:
        reader.follow(flow)
    rows = read_dataset("../dataset").rows
    assert rows["source"].nunique() == rows["split"].nunique() == 3
    assert list(rows["severity"]) == [agreed("first", item)["severity"] for item in rows["id"]]
    assert json.loads(Path("run/run.json").read_bytes())["finished"]


def test_the_curators_guide(site, curate, monkeypatch, tmp_path):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    found, channel = hosted(site, "kitchen", "office")
    keep_recordings("garden")
    swaps = SHELL_SWAPS | {
        '--search "hindi roast"': site.add_playlist("/results.xml", [found]),
        "https://www.youtube.com/@CHANNEL": site.add_playlist("/channel.xml", [channel]),
        "https://youtu.be/VIDEO_ID": channel,
        "curate doctor": "curate doctor --no-speech",  # which would load the recipe's large model, if cached
    }
    tied = {}

    def tie_on_one_item(name, item):
        sentiments = {"first": "negative", "second": "positive", "third": "neutral", "senior": "positive"}
        return agreed(name, item) | (
            {"sentiment": sentiments[name]} if tied.setdefault(0, item) == item else {}
        )

    with Reader(swaps, tie_on_one_item) as reader:
        reader.follow(blocks("curators.md", python=False))
    rows = read_dataset("../roasts-dataset").rows.set_index("id")
    assert rows["source"].nunique() == 3
    assert rows["method"].value_counts().to_dict() == {"majority": len(rows) - 1, "expert": 1}
    assert rows.loc[tied[0], "sentiment"] == "positive"
    assert Path("report.html").is_file()
    assert len(curate("list", "sources", "--json").rows) == 2
    assert len(curate("-w", "../roasts-monday", "list", "labels", "--json").rows) == len(rows)


def test_the_curators_guide_in_python():
    keep_recordings("garden")
    swaps = {
        'language="hi"': 'language="en"',
        "clips=False": f"clips=False, model={WHISPER!r}",
        "serve(workspace)": "serve(workspace, port=0)",
    }
    Reader(swaps, agreed).follow(blocks("curators.md", python=True))
    rows = read_dataset("roasts-dataset").rows
    assert len(rows) >= 3 and set(rows["method"]) == {"majority"}
    assert all(Path(clip).stat().st_size for clip in rows["video"])


def test_the_researchers_guide(encoder):
    publish()
    reader = Reader({"epochs=3": f"epochs=1 --set encoder={encoder}", "--runs 10": "--runs 2"})
    reader.follow(blocks("researchers.md", python=False))
    assert "Leaks into test." in reader.printed["curate audit published"]
    assert "No leak found." in reader.printed["curate audit dataset"]
    assert "without 3 leaking rows" in reader.printed["curate evaluate runs/as-published"]
    assert r"sentiment & \textbf{stack} & 2 &" in Path("table.tex").read_text(encoding="utf-8")
    for row in read_page(DOCS / "researchers.md").rows:
        assert all(Path(name).exists() for name in re.findall("`(.*?)`", row[1])), row
    assert set(read_dataset("release").rows["text"]) == {""}
    original, rebuilt = (
        sorted(read_dataset(name).rows[["text", "sentiment", "split"]].itertuples(index=False))
        for name in ("dataset", "rebuilt-dataset")
    )
    assert len(original) == 240 and rebuilt == original


def test_the_researchers_guide_in_python(encoder, capsys):
    publish()
    Reader({'"epochs": 3': f'"epochs": 1, "encoder": {encoder!r}'}).follow(
        blocks("researchers.md", python=True)
    )
    assert capsys.readouterr().out.startswith("True\n")
    assert r"sentiment & \textbf{stack} & 1 &" in Path("table.tex").read_text(encoding="utf-8")
    assert len(read_dataset("release").rows) == 240


def test_the_example_of_a_model_of_ones_own(curate):
    publish()
    curate("init", "study", "--recipe", "dravidian-sentiment")
    curate("-w", "study", "import", "dravidian-sentiment", "published")
    curate("-w", "study", "export", "dataset")
    model, commands, _ = (
        block for block in read_page(DOCS / "models.md").blocks if block.heading == "Your own model"
    )
    Path("shares.py").write_text(model.code, encoding="utf-8")
    Reader({}).follow([commands])
    [scores] = curate("evaluate", "runs/shares", "--trust", "shares:Shares", "--json").rows
    assert scores["accuracy"] == 0.5  # the two classes are equally common


def test_the_annotators_guide_has_the_keys_of_the_form():
    """The browser tests press them."""
    small_print = re.search(r'value="(Enter: [^"]*)"', label_config(load_recipe("toxcmm"), expert=True))[1]
    on_the_form = {key for entry in small_print.split(" · ") for key in entry.partition(": ")[0].split()}
    in_the_guide = {key for row in read_page(DOCS / "annotators.md").rows for key in row[0].split()}
    assert on_the_form <= in_the_guide
