from pathlib import Path

from toxcurate.datasets.reading import read_dataset
from toxcurate.workflows.demo import SAMPLE


def test_the_demo_goes_from_videos_to_a_dataset(curate, tmp_path):
    folder = tmp_path / "demo"
    [done] = curate("demo", folder, "--json", process=True).rows
    assert (done["videos"], done["items"], done["judgments"], done["labels"]) == (6, 24, 72, 24)
    assert all(0.6 < kappa < 1 for kappa in done["fleiss_kappa"].values())
    assert done["splits"] == {"train": 16, "validation": 4, "test": 4}
    rows = read_dataset(done["dataset"]).rows
    assert rows["severity"].value_counts().to_dict() == {"0": 15, "1": 6, "2": 3}
    assert rows.groupby("source")["split"].nunique().max() == 1
    assert all(Path(clip).stat().st_size for clip in [*rows["video"], *rows["audio"]])
    card = Path(done["dataset"], "README.md").read_text(encoding="utf-8")
    assert "synthetic" in card and "script" in card
    assert "script" in Path(done["report"]).read_text(encoding="utf-8")
    curate("audit", done["dataset"])
    assert curate("-w", folder, "status", "--json").rows[0]["next_command"].startswith("curate train")


def test_the_demo_stays_out_of_a_real_workspace(curate, workspace):
    assert "new or empty folder" in curate("demo", workspace.root, ok=False).stderr
    assert curate(workspace, "list", "sources", "--json").rows == []


def test_the_sample_is_small():
    assert sum(path.stat().st_size for path in SAMPLE.iterdir()) < 2_000_000
